/** A search of one project: words or identifiers in, ranked places out. */
import { readQuery } from "../../text/words.ts";
import { absentWords } from "./absent-words.ts";
import type { Project } from "./files.ts";
import { formatHits, headings, MAX_HITS } from "./format.ts";
import { type Hit, rank } from "./rank.ts";
import { TermIndex } from "./term-index.ts";

const MAX_RESULT_TOKENS = 1200;
const SHARE_OF_WINDOW = 1 / 20;

export interface Found {
  /** The hits with their code, sized to the model's window. Empty if there are none. */
  text: string;
  /** The same hits, a line each. */
  places: string[];
  paths: string[];
  /** The words that were searched for. */
  words: string[];
  /** Set if the hits may be there by chance. It says why, to the model. */
  doubt?: string;
}

export interface SearchOptions {
  contextWindow?: number;
  signal?: AbortSignal;
  /** Asked of each file that would be shown, the best first. */
  mayShow?(path: string): Promise<boolean>;
}

export type Search = (text: string, options?: SearchOptions) => Promise<Found>;

/** The first search reads the project, and later ones only what has changed. */
export function searchIn(project: Project): Search {
  const index = new TermIndex(project);
  return async (text, { contextWindow, signal, mayShow } = {}) => {
    const query = readQuery(text);
    const files = await index.refresh(signal);
    const hits: Hit[] = [];
    // A file that is refused leaves its place empty, or a user who says no would be asked about thirty.
    for (const hit of rank(project.root, index, files, query).slice(0, MAX_HITS)) {
      if (!mayShow || (await mayShow(hit.path))) hits.push(hit);
    }
    const absent = absentWords(index, files, query);
    const doubt = absent.length > 0 ? `No searched file has these words: ${absent.join(", ")}.` : undefined;
    const maxTokens = Math.min(MAX_RESULT_TOKENS, (contextWindow || Number.POSITIVE_INFINITY) * SHARE_OF_WINDOW);
    return {
      text: formatHits(hits, maxTokens),
      places: headings(hits),
      paths: hits.map(({ path }) => path),
      words: query.words,
      doubt,
    };
  };
}
