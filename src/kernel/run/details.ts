/** What the parent's session stores of a run, and what a run tells its watchers. */

import type { Usage } from "@earendil-works/pi-ai";
import type { ErrorData } from "../errors.ts";
import type { DetailsData } from "../extension-points.ts";
import type { ChildEvent } from "../process/event-reader.ts";
import type { Progress } from "../process/progress.ts";
import type { Role } from "../roles/role.ts";
import type { Attempt } from "./attempt.ts";

/** The type of the message in which an answer enters the conversation outside any tool call. */
export const ANSWER_MESSAGE = "subagent";
/** How the result of a call starts if the parent does not wait for the answer. */
export const STARTED = "Started as run";

/** The `details` of a tool result or an answer message. */
export interface Details extends DetailsData {
  run: string;
  role: string;
  model?: string;
  turns: number;
  usage: Usage;
  error?: ErrorData;
  /** Without an error, the answer is JSON. */
  isJson?: boolean;
  /** How long it took, once it has ended. */
  seconds?: number;
  /** The start of its task. Only an answer message has it, since a tool's result follows its call. */
  task?: string;
}

export type Outcome = Details & Pick<Attempt, "text" | "notes">;

/** What one child cost. A run can have several. */
export interface Spending {
  role: string;
  model: string;
  usage: Usage;
}

/** The pipeline reports these, and never reads them back. */
export type RunEvent = {
  /** Set for a child that runs beside others. */
  branch?: { key: string; role: string };
  /** The key of the member role that it is about. */
  step?: string;
} & (
  | { type: "role"; role: Role }
  | { type: "workspace" }
  | { type: "note"; text: string }
  | { type: "steps"; steps: { key: string; role: string }[] }
  | { type: "step"; label: string }
  | { type: "step_end"; text: string; error?: ErrorData; isLast: boolean }
  | { type: "model"; model: string; thinking?: string }
  | { type: "window"; contextWindow: number }
  | { type: "diff"; diff: (() => Promise<string>) | undefined }
  | { type: "wait"; reason: string | undefined }
  | { type: "load"; isLoading: boolean }
  | { type: "child_start"; promptTokens: number }
  | { type: "child_event"; event: ChildEvent; progress: Progress }
  | { type: "child_end"; spending: Spending; turns: number }
  | { type: "end"; attempt: Attempt; notes: string[] }
);
