/** The code_search tool. */
import { defineTool } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { CODE_SEARCH } from "../../core/tools.ts";
import type { CreateTool } from "../child.ts";
import { searchIn } from "../search/search.ts";

export const createTool: CreateTool = (child) => {
  const search = searchIn(child.project);
  child.search = search; // the leads use the same index
  return defineTool({
    name: CODE_SEARCH,
    label: "code search",
    description: "Find code by words or identifiers, best match first.",
    parameters: Type.Object({ query: Type.String() }),
    annotations: { readOnlyHint: true },

    async execute(_id, { query }, signal, _onUpdate, { model }) {
      const found = await search(query, { contextWindow: model?.contextWindow, signal });
      const hits = found.doubt ? `${found.text}\n\n${found.doubt}` : found.text;
      const text = found.text ? hits : "No file has any of these words. Try others.";
      return { content: [{ type: "text", text }], details: undefined };
    },
  });
};
