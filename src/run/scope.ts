/** What the stages of a run work with. */
import type { Api, ImageContent, Model } from "@earendil-works/pi-ai";
import type { ErrorData } from "../core/errors.ts";
import type { Changed, Fork, GuardedCall, ReplacedTool, Ruling, ToolOutcome } from "../core/protocol.ts";
import type { Agent, Role } from "../core/role.ts";
import type { Spending } from "../core/run-view.ts";
import type { ThinkingLevel } from "../core/schema.ts";
import type { ParentCache } from "../models/parent-cache.ts";
import type { Choice, ModelSource } from "../models/resolve.ts";
import type { ChildEvent } from "../process/event-reader.ts";
import type { Progress } from "../process/progress.ts";
import type { Standby } from "../process/standby.ts";
import type { Controls } from "../process/supervise.ts";
import type { Attempt } from "../process/verdict.ts";
import type { Catalog } from "../roles/catalog.ts";
import type { Trust } from "../roles/trust.ts";
import type { Environment } from "../roles/validate.ts";
import type { ParentSession } from "../store/conversations.ts";
import type { History } from "../store/histories.ts";
import type { Worktree } from "../store/worktrees.ts";
import type { Terminal } from "./call.ts";
import type { CallOptions } from "./options.ts";

/** The settings, roles and tools as they were at one prompt. A run keeps the setup that it started with. */
export interface Setup extends Readonly<Environment> {
  readonly catalog: Catalog;
  /** The path of each installed skill, by its name. */
  readonly skills: Map<string, string>;
  readonly defaultThinking: ThinkingLevel;
  /** Whether an extension has taken `edit` and `write` from the parent, at this moment. */
  isWritingWithheld(): boolean;
}

export interface Setups {
  readonly current: Setup;
  /** Reads the settings and the roles again, and tells the user of new problems, unless the caller shows them itself. */
  load(options?: { isSilent: boolean }): Setup;
}

/** The run behind a call that the parent's guards judge. */
export interface Asker {
  /** Such as "worker (run 3f9c01ab)". */
  label: string;
  /** What the guards are given as the working directory. */
  cwd: string;
  signal: AbortSignal;
  /** Called if the user has to answer a dialog first. */
  onWait(): void;
}

export type Approval = "go" | "stop" | { correction: string };

/** All that a run may ask of the parent's session. It is safe to use after the session has ended. */
export interface Host extends ModelSource {
  session: ParentSession;
  isParentIdle(): boolean;
  trustOf(folder: string): Trust;
  /** The paths of the extensions that register this provider. */
  extensionsProviding(provider: string): Promise<string[]>;
  /** The paths of the parent's extensions that have a `tool_call` or a `tool_result` handler. */
  guards(): string[];
  /** Those of Pi's own tools that the parent has in another version. */
  replacedTools(): ReplacedTool[];
  canExecute(tool: string): boolean;
  execute(call: GuardedCall, asker: Asker, onUpdate?: (partial: ToolOutcome) => void): Promise<ToolOutcome>;
  filter(result: GuardedCall & ToolOutcome, asker: Asker): Promise<ToolOutcome>;
  /** Settles at once, unless Pi is reloading its extensions. */
  reloaded(): Promise<void>;
  judge(call: GuardedCall, asker: Asker): Promise<Ruling>;
  /** Returns a function that gives the parent's conversation as it is now. */
  conversationNow(): () => Promise<Fork>;
  /** Shows the user `text`. Undefined if there is nobody to ask. */
  askApproval(question: string, text: string, signal: AbortSignal): Promise<Approval | undefined>;
  /** Tells the user each of these, once in a session. */
  warn(...texts: string[]): void;
}

/** What the pipeline reports of a run, for the screen and the accounts. The pipeline never reads it back. */
export type RunEvent = {
  /** Set for a step that runs beside others. */ branch?: { key: string; role: string };
  /** The key of the chain's step that it is about. */
  step?: string;
} & (
  | { type: "pane" }
  | { type: "step"; label: string }
  | { type: "model"; model: string; thinking?: string }
  | { type: "window"; contextWindow: number }
  | { type: "steps"; steps: { key: string; role: string }[] }
  | { type: "step_end"; text: string; error?: ErrorData; isLast: boolean }
  | { type: "worktree" }
  | { type: "changes"; diff: (() => Promise<string>) | undefined }
  | { type: "wait"; reason: string | undefined }
  | { type: "load"; isLoading: boolean }
  | { type: "child_start"; promptTokens: number }
  | { type: "child_event"; event: ChildEvent; progress: Progress }
  | { type: "child_end"; spending: Spending }
);

/** What is the same for all the stages of one run. */
export interface Scope {
  runId: string;
  setup: Setup;
  host: Host;
  controls: Controls;
  report(event: RunEvent): void;
  standby: Standby;
  /** Whether another call can follow in this session, so that a spare child is worth its boot. */
  wantsSpare: boolean;
  parentCache: ParentCache;
  /** The key under which a child may be waiting in `standby`. */
  callId: string;
  /** The parent's model, if the parent is working beside this run. */
  busyParentModel(): Model<Api> | undefined;
  takeOver?: Terminal;
  /** The parent's conversation, as it was when the run started. */
  parentConversation(): Promise<Fork>;
  /** False for a run that the user or a program has started. */
  isCalledByModel: boolean;
}

/** The key of the role that was called, among the steps of its history. */
export const FIRST_STEP = "0";

export interface FollowUp {
  message: string;
  choices: CallOptions["choices"];
}

/** What is to run, and where. Each stage adds what it has decided. */
export interface Task {
  role: Role;
  text: string;
  images?: ImageContent[];
  history: History;
  /** Its key in the history. */
  step: string;
  /** Whether its answer is the run's, or a part of that. */
  isLastStep: boolean;
  followUp?: FollowUp;
  /** The directory of the call, to which a role's `cwd` is relative. */
  base: string;
  /** The directory as the user knows it. With `worktree`, the child works in the matching folder there. */
  cwd: string;
  /** If a call has moved `cwd` to a subfolder: where the role would have worked. Its `check`, `link` and `setup` stay there. */
  roleDirectory?: string;
  /** The parent's model has chosen the directory, from a project that is not trusted. */
  isNeverApproved?: boolean;
  worktree?: Worktree;
  /** Other steps work in the worktree at the same time. */
  sharesWorktree?: boolean;
  /** Set while a child that can write is watched: see `ParentServices`. */
  whatHasChanged?(): Promise<Changed>;
  /** What a child that goes on must know of its worktree. */
  worktreeNews?: string;
  /** These three go to the child: see `ChildConfig`. */
  fork?: Fork;
  conversation?: string;
  isUnfinished?: boolean;
}

/** A task for one child, whose model is chosen. */
export type ChildTask = Task & Choice & { role: Agent };

export type Next<T = Task> = (task: T) => Promise<Attempt>;
/** A stage may change the task, calls `next` or refuses, and may change the result. */
export type Stage<T = Task> = (task: T, scope: Scope, next: Next<T>) => Promise<Attempt>;
