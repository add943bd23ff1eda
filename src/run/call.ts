/** A request to run a role, and what it must hold. */
import type { ImageContent } from "@earendil-works/pi-ai";
import { RunError } from "../core/errors.ts";
import type { ChildConfig, ParentServices } from "../core/protocol.ts";
import type { Plan } from "../process/spawn.ts";
import type { CallOptions } from "./options.ts";

export const MAX_TASK_BYTES = 1024 * 1024;

/** Who made a call. A `background` call is a tool call that has already returned. */
export type Origin = "tool" | "background" | "user" | "api";

/** Runs a child where the user can type to it. Settles once the child has ended. */
export type Terminal = (
  plan: Plan,
  config: ChildConfig,
  services: ParentServices,
  signal: AbortSignal,
) => Promise<void>;

export interface Call {
  /** A follow-up may leave it empty. */
  agent: string;
  task: string;
  images?: ImageContent[];
  options?: CallOptions;
  origin: Origin;
  signal?: AbortSignal;
  /** From the code API: a role's keys, to run in place of the role named `agent`. */
  inline?: Record<string, unknown>;
  /** For a follow-up in which the user works with the child directly: where the child is to run. */
  takeOver?: Terminal;
  /** For a run of the user's: what stands for the task in the parent's conversation. */
  title?: string;
  /** Pi quits after this call. */
  isLast?: boolean;
  /** Pi's id of the tool call. */
  id?: string;
}

export function isValidTask(text: string): boolean {
  return text.trim() !== "" && Buffer.byteLength(text) <= MAX_TASK_BYTES;
}

export function validateTask(agent: string, task: string): void {
  if (!agent.trim() || !task.trim()) {
    const how = 'Call it as {"agent": "<role>", "task": "<what to do>"}, once for each task.';
    throw new RunError("BAD_CALL", `\`${agent.trim() ? "task" : "agent"}\` is missing or empty. ${how}`);
  }
  if (!isValidTask(task)) {
    const fix = "Put it in a file, and name that.";
    throw new RunError("BAD_CALL", `the task is ${Buffer.byteLength(task)} bytes, and the limit is 1 MB. ${fix}`);
  }
}
