/** A run as plain data: what the screen shows, and what the parent's session and a record store. */
import type { Usage } from "@earendil-works/pi-ai";
import type { ErrorData } from "./errors.ts";

/** The type of the message in which an answer enters the conversation outside any tool call. */
export const ANSWER_MESSAGE = "subagent";

/** How the result of a background call starts. */
export const STARTED = "Started as run";

/** The `details` of a tool result or an answer message. */
export interface Details {
  run: string;
  role: string;
  model?: string;
  turns: number;
  usage: Usage;
  error?: ErrorData;
  /** How long it took, once it has ended. */
  seconds?: number;
  /** The start of its task. Only an answer message has it, since a tool's result follows its call. */
  task?: string;
  /** The files that it changed in the user's tree, if any. */
  changed?: string[];
  /** The ids of the worktrees in which it left work, if any. */
  worktrees?: string[];
  /** For a chain, its steps. */
  steps?: StepView[];
  /** How it ended, if that is an error to the parent and none to the user. */
  handOver?: HandOver;
}

export type HandOver = "taken over" | "handed back";

export interface StepView {
  key: string;
  role: string;
  model?: string;
  /** "to come", "running", "done", "not run" or an error's code. */
  state: string;
  /** The start of its answer, or its error. */
  answer?: string;
}

/** One entry of a transcript. */
export interface Line {
  kind: "task" | "thinking" | "text" | "call" | "edit" | "result" | "error" | "note";
  text: string;
  /** The key of the chain's step that it belongs to. */
  step?: string;
}

/** What one child cost. A chain has several. */
export interface Spending {
  role: string;
  model: string;
  usage: Usage;
}

export interface RunView extends Details {
  /** Such as "thinking", "done" or an error's code. */
  state: string;
  step?: string;
  isInWorktree?: boolean;
  /** The end of the output of the command that is running. */
  output?: string;
  thinking?: string;
  lines: Line[];
  /** The tokens in the child's context. */
  context: number;
  contextWindow?: number;
  /** Tokens a second, in the child's latest message. */
  speed?: number;
  startedAt: number;
  endedAt?: number;
  spending: Spending[];
}
