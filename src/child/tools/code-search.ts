/** The code_search tool. */
import { defineTool } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { CODE_SEARCH } from "../../core/tools.ts";
import type { CreateTool } from "../child.ts";
import { mayShowIn } from "../may-show.ts";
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

    async execute(_id, { query }, signal, _onUpdate, ctx) {
      const found = await search(query, { contextWindow: ctx.model?.contextWindow, signal, mayShow: mayShowIn(ctx) });
      const hits = found.doubt ? `${found.text}\n\n${found.doubt}` : found.text;
      const text = found.text ? hits : "No file that you may read has any of these words. Try others.";
      return { content: [{ type: "text", text }], details: undefined };
    },
  });
};
