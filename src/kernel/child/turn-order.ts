/**
 * Mistral's chat templates refuse a user's message straight after a tool's result, or after another user's message.
 * Reminders, steering and compaction all lead to that, so a short reply goes in between. Only the request has it.
 */
import type { Api, AssistantMessage, Model } from "@earendil-works/pi-ai";
import type { ContextEvent, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { NO_USAGE } from "../usage.ts";

type Message = ContextEvent["messages"][number];

export const FILLER = { type: "text", text: "OK." } as const;

export function alternateTurns(pi: ExtensionAPI): void {
  pi.on("context", ({ messages }, { model }) => {
    if (!model) return undefined;
    const ordered: Message[] = [];
    for (const message of messages.filter(isSent)) {
      const previous = ordered.at(-1);
      // Pi sends every other kind of message as the user's.
      const isUsers = message.role !== "assistant" && message.role !== "toolResult";
      if (isUsers && previous && previous.role !== "assistant") {
        ordered.push(assistantMessage(model, [FILLER], message.timestamp));
      }
      ordered.push(message);
    }
    return { messages: ordered };
  });
}

/** Providers drop a reply that failed, or that has neither text nor a call. */
function isSent(message: Message): boolean {
  if (message.role !== "assistant") return true;
  if (message.stopReason === "error" || message.stopReason === "aborted") return false;
  return message.content.some((block) => block.type === "toolCall" || (block.type === "text" && block.text.trim()));
}

export function assistantMessage(
  { api, provider, id }: Model<Api>,
  content: AssistantMessage["content"],
  timestamp: number,
): AssistantMessage {
  return { role: "assistant", content, api, provider, model: id, usage: NO_USAGE, stopReason: "stop", timestamp };
}
