/** `worktree:`. The steps of a chain share the chain's worktree. */
import { RunError } from "../../core/errors.ts";
import { createWorktree } from "../../isolation/worktree.ts";
import { closeWorktree } from "../../isolation/worktree-work.ts";
import { idOf } from "../../store/worktrees.ts";
import { oneLine } from "../../text/printable.ts";
import { withNotes } from "../attempts.ts";
import type { Stage } from "../scope.ts";

export const inWorktree: Stage = async (task, { runId, setup, controls, report }, next) => {
  const { role, cwd, text } = task;
  if (!role.worktree || task.worktree) return next(task);

  const deadline = new AbortController();
  const seconds = role.timeout ?? setup.settings.timeout;
  const tooLong = new RunError("TIMEOUT", `making its worktree took more than ${seconds} s. Raise \`timeout\`.`);
  const timer = seconds && setTimeout(() => deadline.abort(tooLong), seconds * 1000);
  const signal = AbortSignal.any([controls.signal, deadline.signal]);
  const owner = { run: runId, role: role.name, task: oneLine(text, 200) };
  report({ type: "wait", reason: "making a worktree" });
  const worktree = await createWorktree({
    ...(role.worktree === true ? {} : role.worktree),
    cwd,
    owner,
    signal,
  }).finally(() => {
    clearTimeout(timer || undefined);
    report({ type: "wait", reason: undefined });
  });

  const attempt = await next({ ...task, worktree });
  const { notes, isKept } = await closeWorktree(worktree);
  return { ...withNotes(attempt, ...notes), worktrees: [...attempt.worktrees, ...(isKept ? [idOf(worktree)] : [])] };
};
