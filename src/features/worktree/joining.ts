/**
 * A call that joins the work which waits in another run's worktree: with `in`, with that worktree as its `cwd`, or as a
 * review, whose task names the run.
 */

import { join } from "node:path";
import { messageOf, RunError } from "../../kernel/errors.ts";
import { isWithin, realPath, relativePath, userPath } from "../../kernel/paths.ts";
import { agentsOf, findEntry, toolsOf } from "../../kernel/roles/find.ts";
import { WRITE_TOOLS } from "../../kernel/roles/tool-table.ts";
import type { Call } from "../../kernel/run/call.ts";
import type { CallOptions, Overrides } from "../../kernel/run/options.ts";
import type { Stage } from "../../kernel/run/scope.ts";
import type { Setup } from "../../kernel/session/setups.ts";
import { findRun, type Lookup, referencesIn } from "../records/names.ts";
import { waitingWorktree, worktreeOf } from "./run-work.ts";
import { allWorktrees, idOf } from "./store.ts";

export const joinWaitingWork: Stage<Call> = (call, { setup, host }, next) => {
  const lookup = { cwd: setup.cwd, sessionManager: host.sessionManager };
  const typed = call.options?.in;
  const run = typed ? (findRun(typed, lookup) ?? typed) : reviewedRun(call, setup, lookup);
  const { id, ...overrides } = joinedWork({ ...call.options, in: run }, setup.cwd);
  return next(id ? { ...call, joins: id, options: { ignored: [], ...call.options, ...overrides } } : call);
};

/** A role that cannot edit is asked about one run's waiting work. In the user's files it would read the old code. */
function reviewedRun(
  { agent, task, title, options, inline }: Call,
  { catalog }: Setup,
  lookup: Lookup,
): string | undefined {
  const role = inline ? undefined : findEntry(catalog, agent)?.role;
  if (!role || options?.resume || options?.choices.cwd || options?.limits.cwd) return undefined;
  const tools = toolsOf(role, catalog);
  const isPlaced = agentsOf(role, catalog).some(({ cwd, session }) => cwd || session === "persistent");
  if (isPlaced || tools.length === 0 || tools.some((tool) => WRITE_TOOLS.includes(tool))) return undefined;
  const waiting = referencesIn(title ?? task, lookup).flatMap(({ id }) => {
    const worktree = worktreeOf(id, lookup.cwd);
    return worktree && !worktree.isApplied && !worktree.isUnready ? idOf(worktree) : [];
  });
  return new Set(waiting).size === 1 ? waiting[0] : undefined;
}

/** The id of the worktree that the call joins, if any, and its options in terms of the user's own tree. */
function joinedWork(
  { choices = {}, limits = {}, in: run }: Partial<CallOptions>,
  cwd: string,
): Overrides & { id?: string } {
  const typed = choices.cwd ?? limits.cwd;
  const folder = typed && realPath(userPath(typed, cwd));
  // Pi itself may have been started in a worktree.
  const holder = folder && allWorktrees().find(({ path }) => isWithin(folder, path) && !isWithin(realPath(cwd), path));
  const name = run ?? (holder && idOf(holder));
  if (!name) return { choices, limits };
  try {
    const id = idOf(waitingWorktree(name, cwd));
    if (!holder) return { id, choices, limits: { ...limits, worktree: true } };
    const inner = folder === holder.path ? undefined : join(holder.repository, relativePath(holder.path, folder));
    return {
      id,
      choices: { ...choices, cwd: choices.cwd && inner },
      limits: { ...limits, cwd: limits.cwd && inner, worktree: true },
    };
  } catch (error) {
    throw new RunError("BAD_CALL", `it cannot work in that run's worktree. ${messageOf(error)}`);
  }
}
