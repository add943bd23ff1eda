/** What a child has read and written so far. It comes from the session, which keeps what a compaction has dropped. */
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { LEADS_ENTRY } from "../core/protocol.ts";

/** Its leads and its tools' results. Errors are left out: they repeat the model's own mistakes. */
export function textsShown({ sessionManager }: ExtensionContext): string[] {
  return sessionManager.getBranch().flatMap((entry) => {
    if (entry.type === "custom_message" && entry.customType === LEADS_ENTRY) return contentText(entry.content);
    const isResult = entry.type === "message" && entry.message.role === "toolResult" && !entry.message.isError;
    return isResult && "content" in entry.message ? contentText(entry.message.content) : [];
  });
}

/** The texts that it has written beside its tool calls, since it got its task. */
export function textsBesideCalls({ sessionManager }: ExtensionContext): string[] {
  const messages = sessionManager.getBranch().flatMap((entry) => (entry.type === "message" ? entry.message : []));
  return messages
    .slice(messages.findLastIndex(({ role }) => role === "user"))
    .flatMap((message) =>
      message.role === "assistant" && message.stopReason === "toolUse" ? contentText(message.content) : [],
    );
}
