/** A call that joins the work which waits in another run's worktree: with `in`, or with that worktree as its `cwd`. */
import { join, relative } from "node:path";
import { messageOf, RunError } from "../core/errors.ts";
import { isWithin, realPath, userPath } from "../core/paths.ts";
import { waitingWorktree } from "../isolation/run-work.ts";
import { allWorktrees, idOf } from "../store/worktrees.ts";
import type { CallOptions } from "./options.ts";

type Options = Pick<CallOptions, "choices" | "limits">;

/** The id of the worktree that the call joins, if any, and its options in terms of the user's own tree. */
export function joinedWork(
  { choices = {}, limits = {}, in: run }: Partial<CallOptions>,
  cwd: string,
): Options & { id?: string } {
  const typed = choices.cwd ?? limits.cwd;
  const folder = typed && realPath(userPath(typed, cwd));
  // Pi itself may have been started in a worktree.
  const holder = folder && allWorktrees().find(({ path }) => isWithin(folder, path) && !isWithin(realPath(cwd), path));
  const name = run ?? (holder && idOf(holder));
  if (!name) return { choices, limits };
  try {
    const id = idOf(waitingWorktree(name, cwd));
    if (!holder) return { id, choices, limits: { ...limits, worktree: true } };
    const inner = folder === holder.path ? undefined : join(holder.repository, relative(holder.path, folder));
    return {
      id,
      choices: { ...choices, cwd: choices.cwd && inner },
      limits: { ...limits, cwd: limits.cwd && inner, worktree: true },
    };
  } catch (error) {
    throw new RunError("BAD_CALL", `it cannot work in that run's worktree. ${messageOf(error)}`);
  }
}
