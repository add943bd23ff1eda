/** Tells when a query is about something that the project may not have. Its common words still give hits, but by chance. */
import { type Query, termsOf } from "../../text/words.ts";
import { countIn, type IndexedFile, type TermIndex } from "./term-index.ts";

/** Fewer than this are usually the asker's own way of putting it. */
const LEAST_SHARE_ABSENT = 1 / 3;

/** The query's main words that no file has, if they are a large share of them. */
export function absentWords(index: TermIndex, files: IndexedFile[], { words, terms }: Query): string[] {
  const wholeTermOf = (word: string): string => termsOf(word).at(-1) ?? "";
  const main = words.filter((word) => terms.get(wholeTermOf(word)) === 1);
  const absent = main.filter((word) => {
    const id = index.idOf(wholeTermOf(word));
    return files.every((file) => countIn(file, id) === 0);
  });
  return absent.length >= main.length * LEAST_SHARE_ABSENT ? absent : [];
}
