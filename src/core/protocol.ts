/** What parent and child say to each other. Pi's events come out on stdout, and the rest is IPC. */
import type { Api, ImageContent, Message, Model } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ToolDefinition, ToolResultEvent } from "@earendil-works/pi-coding-agent";
import type { ErrorData } from "./errors.ts";
import type { Agent } from "./role.ts";
import type { ThinkingLevel } from "./schema.ts";

/** Holds the child's private folder. A Pi that inherits this variable, through a shell too, has no subagent tool. */
export const CHILD_ENV = "PI_SUBAGENT_CHILD";

/** A child boots on this provider, and gets its real model with its role. */
export const PLACEHOLDER_PROVIDER = "pi-subagent-placeholder";

// The types of the child's own session entries. As events, they keep their place among Pi's.
export const ERROR_ENTRY = "pi-subagent-fault";
/** A message from the user or the parent. */
export const MESSAGE_ENTRY = "pi-subagent-message";
/** What a feature of the child tells the model. */
export const REMINDER_ENTRY = "pi-subagent";
/** The search that the child starts with. */
export const LEADS_ENTRY = "pi-subagent-leads";

/** The child's `Answer`, or nothing if an earlier one no longer stands. */
export const ANSWER_ENTRY = "pi-subagent-answer";
/** The `Fork` that the conversation starts from. */
export const FORK_ENTRY = "pi-subagent-fork";
/** The model's next message fills in a form, and is no part of its answer. */
export const FORM_ENTRY = "pi-subagent-form";
/** A line for the end of the reply. */
export const NOTE_ENTRY = "pi-subagent-note";
/** The state of the role's `check` command. */
export const CHECK_ENTRY = "pi-subagent-check";

export const NO_CHANGE_NOTE = "No file changed.";

/** The model's own words, and what the checks have to say after them. */
export interface Answer {
  text: string;
  notes: string[];
}

export interface CheckReport {
  command: string;
  state: "running" | "passed" | "failed";
  /** While it runs: the end of its output. */
  output?: string;
  /** In a worktree: the ignored paths that the command has made. */
  made?: string[];
  /** Why a pass proves nothing about the child's work. */
  doubt?: string;
}

/** What a child knows of its worktree. */
export interface WorktreeFacts {
  path: string;
  repository: string;
  gitDir: string;
  links?: string[];
  copies?: string[];
}

/** The data of an `ERROR_ENTRY`. `partial` replaces what the child wrote, as the partial answer. */
export type ChildError = ErrorData & { partial?: string };

/** The role with the settings' defaults filled in, and with each skill as a path. */
export type ChildRole = Agent & { maxTurns: number; skills: string[] };

/** The parent's conversation, as its model is sent it: with its system prompt and its tools. */
export interface Fork {
  messages: Message[];
  /** The id of the parent's model, and its directory. */
  model?: string;
  cwd: string;
}

export type McpServers = Record<string, Parameters<ExtensionAPI["registerMcpServer"]>[1]>;

/** The one message that starts a child. */
export interface ChildConfig {
  /** Empty in a take-over, where the user types. */
  task: string;
  images?: ImageContent[];
  role: ChildRole;
  fork?: Fork;
  /** With the context size that it has on its server. */
  model: Model<Api>;
  thinking?: ThinkingLevel;
  worktree?: WorktreeFacts;
  /** Where the role's `check` runs, if that is not where the child works. */
  checkDirectory?: string;
  /** The real paths of the parent's extensions that handle calls or results there. */
  parentGuards?: string[];
  replacedTools?: ReplacedTool[];
  /** The file in which an edit that is being tested is recorded, so that it can be rolled back after a kill. */
  rollbackFile?: string;
  /** Those of the parent's project, if the child works in another folder. */
  mcpServers?: McpServers;
  /** A key that only the parent's process has, from `--api-key` or the SDK. */
  apiKey?: string;
  /** The file that the child's conversation goes on from, if it exists, and is kept in. */
  conversation?: string;
  /** Set if the server is an Ollama that may cut the prompt without saying so. */
  watchForCuts?: Address;
  /** It goes on with work that was cut short, so its message is no new task to search for. */
  isUnfinished?: boolean;
}

/** Where a model's server is. */
export interface Address {
  /** The origin, with one spelling for this machine. */
  key: string;
  /** The base URL, without `/v1`. */
  root: string;
  local: boolean;
  headers: Record<string, string>;
}

/** A call of the child's, for the parent's guards to judge. */
export interface GuardedCall {
  toolName: string;
  toolCallId: string;
  input: Record<string, unknown>;
}

/** `input` is the call's arguments as the guards have left them. */
export type Ruling =
  { block: true; reason?: string; terminate?: boolean } | { block?: undefined; input: GuardedCall["input"] };

/** What a tool has returned, as `tool_result` handlers see and change it. */
export interface ToolOutcome extends Pick<ToolResultEvent, "content"> {
  details?: unknown;
  structuredContent?: ToolResultEvent["structuredContent"];
  isError?: boolean;
}

/** One of Pi's own tools, as an extension of the parent's has replaced it. */
export interface ReplacedTool
  extends Pick<ToolDefinition, "name" | "description" | "parameters" | "promptGuidelines" | "executionMode"> {
  /** The path of that extension. */
  source: string;
}

/** What a child can ask of its parent. An abort of `signal` means that the child no longer wants the answer. */
export interface ParentServices {
  /** Asks the parent's `tool_call` handlers. */
  judge(call: GuardedCall, signal?: AbortSignal): Promise<Ruling>;
  /** Runs a replaced tool, in the parent's process. */
  execute(call: GuardedCall, signal?: AbortSignal, onUpdate?: (partial: ToolOutcome) => void): Promise<ToolOutcome>;
  /** Puts a result through the parent's `tool_result` handlers. */
  filter(result: GuardedCall & ToolOutcome, signal?: AbortSignal): Promise<ToolOutcome>;
  /** What differs from when the child started. It is "files" if that cannot be known. */
  whatHasChanged(): Promise<Changed>;
}

/** "caches" is only what running the tests leaves behind. */
export type Changed = "nothing" | "caches" | "files";

export interface Request {
  service: keyof ParentServices;
  argument?: unknown;
}

export type ToChild =
  | { config: ChildConfig }
  | { message: string }
  | { hasGuards: true }
  | { id: number; result?: unknown; error?: string; update?: ToolOutcome };

/** `shells` are the process groups of the child's shells, which the parent kills if the child cannot. */
export type ToParent = { shells: number[] } | (Request & { id: number }) | { withdraw: number };

export function killGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false; // the group has ended, or this is Windows, which has no groups
  }
}
