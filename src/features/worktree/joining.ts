/** A call that joins the work which waits in another run's worktree: with `in`, or with that worktree as its `cwd`. */

import { join } from "node:path";
import { messageOf, RunError } from "../../kernel/errors.ts";
import { isWithin, realPath, relativePath, userPath } from "../../kernel/paths.ts";
import type { Call } from "../../kernel/run/call.ts";
import type { CallOptions, Overrides } from "../../kernel/run/options.ts";
import type { Stage } from "../../kernel/run/scope.ts";
import { waitingWorktree } from "./run-work.ts";
import { allWorktrees, idOf } from "./store.ts";

export const joinWaitingWork: Stage<Call> = (call, { setup }, next) => {
  const { id, ...overrides } = joinedWork(call.options ?? {}, setup.cwd);
  return next({ ...call, joins: id, options: { ignored: [], ...call.options, ...overrides } });
};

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
