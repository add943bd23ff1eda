import type { TextContent } from "@earendil-works/pi-ai";
import type { Parent } from "../run/parent.ts";

export function asContent(text: string): TextContent[] {
  return [{ type: "text", text }];
}

/** How many results will share what the parent has free. */
export function callsInTurn({ ctx }: Parent): number {
  const entry = ctx.sessionManager
    .getBranch()
    .findLast((one) => one.type === "message" && one.message.role === "assistant");
  if (entry?.type !== "message" || entry.message.role !== "assistant") return 1;
  return entry.message.content.filter(({ type }) => type === "toolCall").length;
}
