/** Events → progress. Pure, and bounded: what a child streams does not pile up in the parent. */
import { type AssistantMessage, contentText, isContextOverflow, type Usage } from "@earendil-works/pi-ai";
import { type ChildFault, FAULT_ENTRY, MESSAGE_ENTRY } from "../child/protocol.ts";
import { clip } from "../text/printable.ts";
import { withoutThinking } from "../text/thinking.ts";
import { addUsage, NO_USAGE } from "../usage.ts";
import type { ChildEvent } from "./lines.ts";

const MAX_DRAFT = 256 * 1024;
const MAX_EARLIER = 16 * 1024;

/** The child's last finished message. */
export interface Last {
  stopReason: AssistantMessage["stopReason"];
  text: string;
  thought: boolean;
  called: boolean;
  error: string;
  overflow: boolean;
}

/** What one child has done. */
export interface Attempt {
  /** The text of the message that is streaming now. */
  draft: string;
  /** What it wrote in its finished messages, without thinking. */
  written: string;
  last?: Last;
  /** What the child itself reported. */
  fault?: ChildFault;
  settled: boolean;
  spent: Usage;
  /** How many of the run's messages it has got. */
  heard: number;
}

export interface Progress extends Attempt {
  turns: number;
  usage: Usage;
}

export const NO_ATTEMPT: Attempt = {
  draft: "",
  written: "",
  last: undefined,
  fault: undefined,
  settled: false,
  spent: NO_USAGE,
  heard: 0,
};
export const NO_PROGRESS: Progress = { ...NO_ATTEMPT, turns: 0, usage: NO_USAGE };

export function advance(progress: Progress, event: ChildEvent): Progress {
  if (progress.settled) return progress;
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
      return charge(progress, event.result?.usage);
    case "entry_appended": {
      const { entry } = event;
      if (entry.type === "custom_message" && entry.customType === MESSAGE_ENTRY)
        return { ...progress, heard: progress.heard + 1 };
      return entry.type === "custom" && entry.customType === FAULT_ENTRY
        ? { ...progress, fault: entry.data as ChildFault }
        : progress;
    }
    case "agent_settled":
      return { ...progress, settled: true };
    default:
      return progress;
  }
}

function charge(progress: Progress, usage: Usage | undefined): Progress {
  return { ...progress, usage: addUsage(progress.usage, usage), spent: addUsage(progress.spent, usage) };
}

function finishTurn(progress: Progress, message: AssistantMessage): Progress {
  const { content, stopReason, errorMessage = "" } = message;
  const text = contentText(content);
  const has = (type: string): boolean => content.some((block) => block.type === type);
  return {
    ...charge(progress, message.usage),
    turns: progress.turns + (stopReason === "error" || stopReason === "aborted" ? 0 : 1),
    draft: "",
    written: append(progress.written, text),
    last: {
      stopReason,
      text,
      thought: has("thinking"),
      called: has("toolCall"),
      error: errorMessage,
      overflow: isContextOverflow(message),
    },
  };
}

function append(earlier: string, raw: string): string {
  const text = withoutThinking(raw);
  return earlier.endsWith(text) ? earlier : `${clip(earlier, MAX_EARLIER)}\n\n${text}`.trimStart();
}

/** What a failure keeps. At the turn limit, that is the wrap-up alone. */
export function partialAnswer({ written, draft, last, fault }: Attempt): string {
  if (fault?.partial !== undefined) return fault.partial;
  return (fault?.code === "TURN_LIMIT" && withoutThinking(last?.text ?? "")) || append(written, draft);
}
