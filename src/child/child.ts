/** What the features of one child share. */
import { randomBytes } from "node:crypto";
import { contentText, type ToolCall, type UserMessage } from "@earendil-works/pi-ai";
import type {
  BashOperations,
  BoundaryResult,
  ExtensionAPI,
  ExtensionContext,
  SessionMessageEntry,
  ToolDefinition,
  TurnEndEvent,
} from "@earendil-works/pi-coding-agent";
import type { ErrorData } from "../core/errors.ts";
import { type ChildConfig, ERROR_ENTRY, LEADS_ENTRY, REMINDER_ENTRY } from "../core/protocol.ts";
import type { ParentLink } from "./parent-link.ts";
import type { Project } from "./search/files.ts";
import type { Search } from "./search/search.ts";

export interface Child extends ChildConfig {
  parent: Omit<ParentLink, "config">;
  /** The names of the tools that this package has given it. */
  ownTools?: string[];
  task: string;
  /** The role's body and the task. */
  prompt: string;
  project: Project;
  /** The sandboxed shell, if the role has a sandbox. */
  shell?: BashOperations;
  /** Absent if the role lacks code_search. */
  search?: Search;
  /** Why the call in its latest message could not be read, if it could not, and any advice that is particular to it. */
  unreadableCall?: { why: string; advice?: string };
  /** Its latest message has a call as text, which may be a quote, and so was not run. */
  hasRefusedCall?: boolean;
  /** It has cited places that are not there, before it had seen any code. */
  hasGuessed?: boolean;
  /** What it has asked in this turn. */
  questions?: string[];
  /** Set once the run has failed. */
  error?: ErrorData;
}

/** A file in features/, listed in index.ts. */
export type ChildFeature = (pi: ExtensionAPI, child: Child) => void;

/** The export `createTool` of a file in tools/, listed in core/tools.ts. */
export type CreateTool = (child: Pick<Child, "project" | "search" | "questions" | "ownTools">) => ToolDefinition;

/** A file in checks/, listed in features/answers.ts. `text` has no thinking in it. Undefined passes the answer as it is. */
export type AnswerCheck = (
  answer: { text: string; thought: boolean },
  child: Child,
  ctx: ExtensionContext,
  pi: ExtensionAPI,
) => Promise<CheckResult | undefined>;

export interface CheckResult {
  /** What to tell the model, which then gets a turn to do better. */
  feedback?: string;
  /** How many such turns it gets. One by default. */
  tries?: number;
  /** The model gets that turn again whenever it has done useful work since. */
  repeatable?: boolean;
  /** If the model gets no such turn: the text that replaces its answer, and the error that fails the run. */
  text?: string;
  note?: string;
  error?: ErrorData;
}

/** Fails the run. The first cause stands. `partial` replaces what the child wrote, as the partial answer. */
export function fail(pi: ExtensionAPI, child: Child, error: ErrorData, partial?: string): void {
  if (child.error) return;
  child.error = error;
  pi.appendEntry(ERROR_ENTRY, { ...error, partial });
}

/** The result of a `turn_end` handler that tells the model something, and gives it another turn. */
export function remind({ entries }: TurnEndEvent, content: string): BoundaryResult {
  return {
    entries: [...entries, { type: "custom_message", customType: REMINDER_ENTRY, content, display: true }],
    continue: true,
  };
}

/** A call to put into the model's message. Mistral's templates want an id of nine letters or digits. */
export function toolCall(name: string, given: ToolCall["arguments"]): ToolCall {
  return { type: "toolCall", id: randomBytes(5).toString("hex").slice(1), name, arguments: given };
}

/** The leads and the tools' results, also those that a compaction has dropped. Errors only repeat the model's mistakes. */
export function textsShown({ sessionManager }: ExtensionContext): string[] {
  return sessionManager.getBranch().flatMap((entry) => {
    if (entry.type === "custom_message" && entry.customType === LEADS_ENTRY) return contentText(entry.content);
    const isResult = entry.type === "message" && entry.message.role === "toolResult" && !entry.message.isError;
    return isResult && "content" in entry.message ? contentText(entry.message.content) : [];
  });
}

/** The conversation's messages, also those that a compaction has dropped. */
export function messagesOf({ sessionManager }: ExtensionContext): SessionMessageEntry["message"][] {
  return sessionManager.getBranch().flatMap((entry) => (entry.type === "message" ? entry.message : []));
}

/** A fence, a diff, or a line that is indented or ends like code. */
const PASTED_CODE = /^ *(```|~~~)|^(@@|---) |^( {4}|\t)[ \t]*\S|[;{}][ \t]*$/m;

/** Neither a tool nor a task of this conversation has shown the model any. */
export function hasSeenNoCode(ctx: ExtensionContext): boolean {
  const tasks = messagesOf(ctx).filter((message) => message.role === "user");
  const hasCode = ({ content }: UserMessage): boolean =>
    PASTED_CODE.test(contentText(content)) || (Array.isArray(content) && content.some(({ type }) => type === "image"));
  return textsShown(ctx).length === 0 && !tasks.some(hasCode);
}

/** The text, if any, of each message with a tool call since the task was given. */
export function textsBesideCalls(ctx: ExtensionContext): string[] {
  const messages = messagesOf(ctx);
  return messages
    .slice(messages.findLastIndex(({ role }) => role === "user"))
    .flatMap((message) =>
      message.role === "assistant" && message.stopReason === "toolUse" ? contentText(message.content) : [],
    );
}
