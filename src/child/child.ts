/** What the features of one child share. */
import type { BoundaryResult, ExtensionAPI, TurnEndEvent } from "@earendil-works/pi-coding-agent";
import type { Fault } from "../errors.ts";
import { type Brief, FAULT_ENTRY, REMINDER_ENTRY } from "./protocol.ts";
import type { Project } from "./search/files.ts";
import type { Search } from "./tools/code-search.ts";

export interface Child {
  brief: Brief;
  task: string;
  /** The role's body and the task. */
  prompt: string;
  project: Project;
  /** Absent if the role lacks code_search. */
  search?: Search;
  /** Why the call in its latest message could not be read, if it could not. */
  unreadableCall?: string;
  /** Set once the run has failed. */
  fault?: Fault;
}

export type ChildFeature = (pi: ExtensionAPI, child: Child) => void;

/** Fails the run. The first cause stands. `partial` replaces what the child wrote, as the partial answer. */
export function fail(pi: ExtensionAPI, child: Child, fault: Fault, partial?: string): void {
  if (child.fault) return;
  child.fault = fault;
  pi.appendEntry(FAULT_ENTRY, { ...fault, partial });
}

/** The result of a `turn_end` handler that tells the model something, and gives it another turn. */
export function remind({ entries }: TurnEndEvent, content: string): BoundaryResult {
  return {
    entries: [...entries, { type: "custom_message", customType: REMINDER_ENTRY, content, display: true }],
    continue: true,
  };
}
