/** The code_search tool: words or identifiers in, ranked places out. */
import { defineTool, type ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { CODE_SEARCH } from "../../core/tools.ts";
import { readQuery } from "../../text/words.ts";
import type { Project } from "../search/files.ts";
import { formatHits, headings } from "../search/format.ts";
import { rank } from "../search/rank.ts";
import { TermIndex } from "../search/term-index.ts";

const MAX_RESULT_TOKENS = 1200;
const SHARE_OF_WINDOW = 1 / 20;

export interface Found {
  /** The hits with their code, sized to the model's window. Empty if there are none. */
  text: string;
  /** The same hits, a line each. */
  places: string[];
  /** The words that were searched for. */
  words: string[];
}

export type Search = (text: string, options?: { contextWindow?: number; signal?: AbortSignal }) => Promise<Found>;

/** The first search reads the project, and later ones only what has changed. */
export function searchIn(project: Project): Search {
  const index = new TermIndex(project);
  return async (text, { contextWindow, signal } = {}) => {
    const query = readQuery(text);
    const hits = rank(project.root, index, await index.refresh(signal), query);
    const maxTokens = Math.min(MAX_RESULT_TOKENS, (contextWindow || Number.POSITIVE_INFINITY) * SHARE_OF_WINDOW);
    return { text: formatHits(hits, maxTokens), places: headings(hits), words: query.words };
  };
}

export function codeSearchTool(search: Search): ToolDefinition {
  return defineTool({
    name: CODE_SEARCH,
    label: "code search",
    description: "Find code by words or identifiers, best match first.",
    parameters: Type.Object({ query: Type.String() }),
    annotations: { readOnlyHint: true },

    async execute(_id, { query }, signal, _onUpdate, { model }) {
      const found = await search(query, { contextWindow: model?.contextWindow, signal });
      const text = found.text || "No file has any of these words. Try others.";
      return { content: [{ type: "text", text }], details: undefined };
    },
  });
}
