/** What the features of one child share. */
import { randomBytes } from "node:crypto";
import type { ToolCall } from "@earendil-works/pi-ai";
import type {
  BashOperations,
  BoundaryResult,
  ExtensionAPI,
  ExtensionContext,
  ToolDefinition,
  TurnEndEvent,
} from "@earendil-works/pi-coding-agent";
import type { ErrorData } from "../core/errors.ts";
import { type ChildConfig, ERROR_ENTRY, REMINDER_ENTRY } from "../core/protocol.ts";
import type { Facts } from "./facts.ts";
import type { ParentLink } from "./parent-link.ts";
import type { Project } from "./search/files.ts";
import type { Search } from "./search/search.ts";
import type { UseList } from "./search/uses.ts";

export interface Child extends ChildConfig {
  parent: Omit<ParentLink, "config">;
  /** The names of the tools that this package has given it. */
  ownTools?: string[];
  /** The tools of the extensions that it has loaded itself. One of them may replace one of Pi's. */
  locallyReplaced?: string[];
  /** The role's body and the task. */
  prompt: string;
  project: Project;
  /** The sandboxed shell, if the role has a sandbox. */
  shell?: BashOperations;
  /** Absent if the role lacks code_search. */
  search?: Search;
  /** The list in this run's leads, if its task asks for the uses of a name. */
  askedUses?: UseList;
  /** Set if its latest message has a call that did not run. With `why`, it could not be read. Without, it may be a quote. */
  unrunCall?: { why?: string; advice?: string; mayBeQuote?: boolean };
  /** For a model that has stopped short of an edit: what to tell it in place of a reminder. See assist/repair/. */
  help?(
    answer: string,
    facts: Facts,
    checkFailure: string | undefined,
    ctx: ExtensionContext,
  ): Promise<string | undefined>;
  /** This turn's request is a form, and not the conversation. */
  isFillingInForm?: boolean;
  /** What it has asked in this turn. */
  questions?: string[];
  /** Set once the run has failed. */
  error?: ErrorData;
}

/** A file in features/, listed in index.ts. */
export type ChildFeature = (pi: ExtensionAPI, child: Child) => void;

/** The export `createTool` of a file in tools/, listed in core/tools.ts. */
export type CreateTool = (child: ToolsChild) => ToolDefinition;
/** Under `--role`, Pi itself has these tools, and only a project. */
export type ToolsChild = Pick<Child, "project"> & Partial<Child>;

/** `answer` is the model's text without its thinking. Undefined passes it. */
export type AnswerCheck<Result = Finding> = (
  answer: string,
  facts: Facts,
  child: Child,
  ctx: ExtensionContext,
  pi: ExtensionAPI,
) => Promise<Result | undefined>;

/** A check that can be wrong about an answer. It may cost one reminder, and cannot fail the run. */
export type Guess = AnswerCheck<
  Pick<Finding, "reminder" | "keepsAnswer" | "keepsEarlierText" | "notes"> & { error?: never }
>;

export interface Finding {
  /** What to tell the model, which then gets a turn to do better. */
  reminder?: string;
  /** How many such turns it gets. One by default. */
  tries?: number;
  /** The model gets that turn again whenever it has done useful work since. */
  isRepeatable?: boolean;
  /** If the model makes no call in that turn, the answer that it gave before stands. */
  keepsAnswer?: boolean;
  /** If the model makes no call in that turn, the reply has this answer as well as the next. */
  keepsEarlierText?: boolean | "on failure";
  /** Lines for after the answer. */
  notes?: string[];
  /** The output of the role's `check`, if that is what has failed. */
  checkFailure?: string;
  /** Fails the run, once the model has had its turns. */
  error?: ErrorData;
}

/** An entry of assist/index.ts. Checks run before the role's own `check`, and guesses after it. */
export type Assist = { feature?: ChildFeature; check?: AnswerCheck; guess?: Guess };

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
