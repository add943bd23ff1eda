/** Messages from the user or the parent, which enter the child's conversation before its next turn. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { MESSAGE_ENTRY } from "../protocol.ts";
import type { Child } from "./child.ts";

export function deliverMessages(pi: ExtensionAPI, { parent: { inbox } }: Child): void {
  pi.on("turn_end", ({ entries, outcome, toolResults }, ctx) => {
    if (inbox.length === 0 || outcome !== "completed" || ctx.signal?.aborted) return undefined;
    // Only the last message is returned, and the model has just written what it meant as its answer.
    const again = toolResults.length === 0 ? "\n\nThen write your whole final answer again." : "";
    const messages = inbox.splice(0).map((text) => ({
      type: "custom_message" as const,
      customType: MESSAGE_ENTRY,
      content: text + again,
      display: true,
    }));
    return { entries: [...entries, ...messages], continue: true };
  });
}
