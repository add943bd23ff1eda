/** A child's events → what it has done so far. Pure, and bounded: what a child streams does not pile up in the parent. */
import { type AssistantMessage, contentText, isContextOverflow, type Usage } from "@earendil-works/pi-ai";
import { type ChildError, ERROR_ENTRY, MESSAGE_ENTRY } from "../core/protocol.ts";
import { addUsage, NO_USAGE } from "../core/usage.ts";
import { clip } from "../text/printable.ts";
import { withoutThinking } from "../text/thinking.ts";
import type { ChildEvent } from "./event-reader.ts";

const MAX_DRAFT = 256 * 1024;
const MAX_EARLIER = 16 * 1024;

export interface LastMessage {
  stopReason: AssistantMessage["stopReason"];
  text: string;
  hasThinking: boolean;
  hasCall: boolean;
  error: string;
  isOverflow: boolean;
}

export interface Progress {
  turns: number;
  usage: Usage;
  /** The text of the message that is streaming now. */
  draft: string;
  /** The text of the finished messages, without thinking. */
  written: string;
  last?: LastMessage;
  /** An error that the child itself reported. */
  error?: ChildError;
  /** Pi has ended the work, and will not retry or compact. */
  isSettled: boolean;
  /** How many messages from the user or the parent the child has read. */
  messagesRead: number;
}

export const NO_PROGRESS: Progress = {
  turns: 0,
  usage: NO_USAGE,
  draft: "",
  written: "",
  isSettled: false,
  messagesRead: 0,
};

export function advance(progress: Progress, event: ChildEvent): Progress {
  if (progress.isSettled) return progress;
  switch (event.type) {
    case "message_start":
      return event.message.role === "assistant" ? { ...progress, draft: "", last: undefined } : progress;
    case "message_update": {
      const update = event.assistantMessageEvent;
      if (update.type !== "text_delta" || progress.draft.length > MAX_DRAFT) return progress;
      return { ...progress, draft: progress.draft + update.delta };
    }
    case "message_end":
      return event.message.role === "assistant" ? finishTurn(progress, event.message) : progress;
    case "compaction_end":
      return { ...progress, usage: addUsage(progress.usage, event.result?.usage) };
    case "entry_appended": {
      const { entry } = event;
      if (entry.type === "custom_message" && entry.customType === MESSAGE_ENTRY) {
        return { ...progress, messagesRead: progress.messagesRead + 1 };
      }
      const isError = entry.type === "custom" && entry.customType === ERROR_ENTRY;
      return isError ? { ...progress, error: entry.data as ChildError } : progress;
    }
    case "agent_settled":
      return { ...progress, isSettled: true };
    default:
      return progress;
  }
}

function finishTurn(progress: Progress, message: AssistantMessage): Progress {
  const { content, stopReason, errorMessage: error = "" } = message;
  const text = contentText(content);
  const has = (type: string): boolean => content.some((block) => block.type === type);
  const isOverflow = isContextOverflow(message);
  return {
    ...progress,
    turns: progress.turns + (stopReason === "error" || stopReason === "aborted" ? 0 : 1),
    usage: addUsage(progress.usage, message.usage),
    draft: "",
    written: append(progress.written, text),
    last: { stopReason, text, hasThinking: has("thinking"), hasCall: has("toolCall"), error, isOverflow },
  };
}

function append(earlier: string, raw: string): string {
  const text = withoutThinking(raw);
  return earlier.endsWith(text) ? earlier : `${clip(earlier, MAX_EARLIER)}\n\n${text}`.trimStart();
}

/** The text that a failed run keeps. At the turn limit, that is only the child's last message, which sums up its work. */
export function partialAnswer({ written, draft, last, error }: Progress): string {
  if (error?.partial !== undefined) return error.partial;
  return (error?.code === "TURN_LIMIT" && withoutThinking(last?.text ?? "")) || append(written, draft);
}
