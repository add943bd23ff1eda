/** What parent and child say to each other, beside the task on stdin and Pi's events on stdout. */

import { Failure, type Fault } from "../errors.ts";
import type { SandboxOrder } from "../isolation/sandbox.ts";
import type { Address } from "../models/server.ts";

/** Holds the child's private folder. Every Pi that inherits it, through a shell too, goes without the subagent tool. */
export const CHILD_ENV = "PI_SUBAGENT_CHILD";

/** The type of the session entry in which the child reports a `Fault`. As an event, it keeps its place among the others. */
export const FAULT_ENTRY = "pi-subagent-fault";

/** The type of the entry in which a message from outside enters the child's conversation. */
export const MESSAGE_ENTRY = "pi-subagent-message";

/** The types of the entries that hold what the child tells its model, and the search that it starts with. */
export const REMINDER_ENTRY = "pi-subagent";
export const LEADS_ENTRY = "pi-subagent-leads";

/** The data of a `FAULT_ENTRY`. `partial` stands in for what the child wrote. */
export type ChildFault = Fault & { partial?: string };

export interface Brief {
  provider: string;
  model: string;
  tools: string[];
  /** The role's prompt. */
  body: string;
  maxTurns: number;
  nudgeAfter?: number;
  grounded?: boolean;
  temperature?: number;
  sandbox?: SandboxOrder;
  worktree?: { path: string; repository: string };
  /** A key that only the parent's process has, from `--api-key` or the SDK. */
  apiKey?: string;
}

/** What goes in on stdin, as JSON: Pi trims plain text, and runs a leading `/` as a command. */
export interface Start {
  task: string;
  /** The Ollama behind a provider that lets it cut prompts. */
  watchForCuts?: Address;
}

export type ToChild = { brief: Brief } | { message: string };

/** The process groups of the child's shells, which the parent ends if the child cannot. */
export type ToParent = { shells: number[] };

export function killGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false; // it has ended, or this is Windows, which has no groups
  }
}

export function unknownProvider(provider: string): Failure {
  const fix = 'Add the extension that provides it to the `extensions` setting, under "pi-subagent".';
  return new Failure("MODEL_NOT_FOUND", `the child cannot load this model of provider \`${provider}\`. ${fix}`);
}
