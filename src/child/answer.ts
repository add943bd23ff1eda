/** What counts as an answer. The child's reminder and the parent's verdict both go by this. */
import { withoutThinking } from "../text/thinking.ts";
import { isWrittenCall } from "../text/written-call.ts";

export type Flaw = "nothing" | "only thinking" | "a tool call as text";

export function flawOf(raw: string, thought: boolean, tools: string[]): Flaw | undefined {
  const text = withoutThinking(raw).trim();
  if (text === "") return thought || raw.trim() ? "only thinking" : "nothing";
  return isWrittenCall(text, tools) ? "a tool call as text" : undefined;
}
