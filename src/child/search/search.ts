/** A search of one project: words or identifiers in, ranked places out. */
import { readQuery } from "../../text/words.ts";
import { absentWords } from "./absent-words.ts";
import type { Project } from "./files.ts";
import { formatHits, headings } from "./format.ts";
import { rank } from "./rank.ts";
import { TermIndex } from "./term-index.ts";

const MAX_RESULT_TOKENS = 1200;
const SHARE_OF_WINDOW = 1 / 20;

export interface Found {
  /** The hits with their code, sized to the model's window. Empty if there are none. */
  text: string;
  /** The same hits, a line each. */
  places: string[];
  /** The words that were searched for. */
  words: string[];
  /** Set if the hits may be there by chance. It says why, to the model. */
  doubt?: string;
}

export type Search = (text: string, options?: { contextWindow?: number; signal?: AbortSignal }) => Promise<Found>;

/** The first search reads the project, and later ones only what has changed. */
export function searchIn(project: Project): Search {
  const index = new TermIndex(project);
  return async (text, { contextWindow, signal } = {}) => {
    const query = readQuery(text);
    const files = await index.refresh(signal);
    const hits = rank(project.root, index, files, query);
    const absent = absentWords(index, files, query);
    const doubt = absent.length > 0 ? `No searched file has these words: ${absent.join(", ")}.` : undefined;
    const maxTokens = Math.min(MAX_RESULT_TOKENS, (contextWindow || Number.POSITIVE_INFINITY) * SHARE_OF_WINDOW);
    return { text: formatHits(hits, maxTokens), places: headings(hits), words: query.words, doubt };
  };
}
