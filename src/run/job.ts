/** What the stages of a run hand to each other. */
import type { Worktree } from "../isolation/worktree.ts";
import type { Choice } from "../models/resolve.ts";
import type { Catalog } from "../roles/catalog.ts";
import type { Role } from "../roles/role.ts";
import type { Parent } from "./parent.ts";
import type { Run } from "./run.ts";

/** Who is to run, and where. */
export interface Subject {
  parent: Parent;
  role: Role;
  /** The directory as the user knows it. */
  cwd: string;
  /** With this, the child works in the matching folder there. */
  worktree?: Worktree;
  /** The file of a persistent role's session. */
  conversation?: string;
}

export interface Job extends Subject {
  task: string;
  run: Run;
  /** The roles as they were at the call, for a chain's later steps. */
  catalog: Catalog;
  /** What a role's `cwd` is relative to. */
  base: string;
}

export type JobOnModel = Job & Choice;
