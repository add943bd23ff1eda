/** Notices a child that gets nothing new. */
import { createHash } from "node:crypto";
import type { AssistantMessage, ToolResultMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** The same for any order of keys, and whichever temporary file holds a shell's full output. */
function digest(value: unknown): string {
  const sorted = (_key: string, part: unknown): unknown =>
    part?.constructor === Object ? Object.entries(part as object).sort(([a], [b]) => (a < b ? -1 : 1)) : part;
  const text = JSON.stringify(value, sorted).replace(/Full output: [^\]]*\]/g, "");
  return createHash("sha256").update(text).digest("base64");
}

/** Returns a function that gives, after each turn, how many turns in a row held only known calls with known results. */
export function countRepeats(pi: ExtensionAPI): (message: AssistantMessage, results: ToolResultMessage[]) => number {
  const uncut = new Map<string, string>();
  const seen = new Set<string>();
  let repeats = 0;
  pi.on("tool_result", ({ toolCallId, content }) => {
    uncut.set(toolCallId, digest(content));
  });

  return (message, results) => {
    const before = seen.size;
    for (const call of message.content.filter((block) => block.type === "toolCall")) {
      // A call that Pi refuses to run has a result, but no `tool_result` event.
      const result = uncut.get(call.id) ?? results.find(({ toolCallId }) => toolCallId === call.id)?.content;
      seen.add(digest([call.name, call.arguments, result]));
    }
    uncut.clear();
    repeats = seen.size > before ? 0 : repeats + 1;
    return repeats;
  };
}
