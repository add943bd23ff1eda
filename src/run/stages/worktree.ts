/** `worktree:`. The steps of a chain share the chain's worktree, and a follow-up has that of its run. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { RunError } from "../../core/errors.ts";
import { createWorktree, reopenWorktree } from "../../isolation/worktree.ts";
import { closeWorktree } from "../../isolation/worktree-work.ts";
import { idleWorktrees, idOf, type Worktree, worktreeHomes } from "../../store/worktrees.ts";
import { oneLine } from "../../text/printable.ts";
import { withNotes } from "../attempts.ts";
import type { Scope, Stage, Task } from "../scope.ts";

const REPLACED =
  "The user has taken or discarded your earlier changes. Your files are now a new copy of the user's, so read a file again before you rely on it.";

export const inWorktree: Stage = async (task, scope, next) => {
  const { role, history, step } = task;
  if (!role.worktree || task.worktree) return next(task);

  const earlier = history.worktrees[step];
  const waiting = earlier && waitingWorktree(earlier.id);
  const worktree = await (waiting ? reopenWorktree(waiting, scope.runId) : makeWorktree(task, scope, earlier?.id));
  const attempt = await next({ ...task, worktree, worktreeNews: earlier?.hadWork && !waiting ? REPLACED : undefined });
  const { notes, isKept } = await closeWorktree(worktree);
  history.worktrees[step] = { id: idOf(worktree), hadWork: isKept };
  return { ...withNotes(attempt, ...notes), worktrees: [...attempt.worktrees, ...(isKept ? [idOf(worktree)] : [])] };
};

/** Undefined if it is gone. */
function waitingWorktree(id: string): Worktree | undefined {
  if (!worktreeHomes().some((home) => existsSync(join(home, id)))) return undefined;
  const worktree = idleWorktrees().find((one) => idOf(one) === id);
  if (worktree && !worktree.isApplied) return worktree;
  const why = worktree ? `is applied in part. Finish that, then use /subagents discard ${id}` : "is in use or damaged";
  throw new RunError("BAD_CALL", `that run's worktree ${why}.`);
}

async function makeWorktree({ role, cwd, text }: Task, scope: Scope, id: string | undefined): Promise<Worktree> {
  const { runId, setup, controls, report } = scope;
  const deadline = new AbortController();
  const seconds = role.timeout ?? setup.settings.timeout;
  const tooLong = new RunError("TIMEOUT", `making its worktree took more than ${seconds} s. Raise \`timeout\`.`);
  const timer = seconds && setTimeout(() => deadline.abort(tooLong), seconds * 1000);
  const signal = AbortSignal.any([controls.signal, deadline.signal]);
  const owner = { run: runId, role: role.name, task: oneLine(text, 200) };
  report({ type: "wait", reason: "making a worktree" });
  try {
    return await createWorktree({ ...(typeof role.worktree === "object" && role.worktree), cwd, owner, id, signal });
  } finally {
    clearTimeout(timer || undefined);
    report({ type: "wait", reason: undefined });
  }
}
