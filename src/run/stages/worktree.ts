/** `worktree:`. The steps of a chain share the chain's worktree, and a follow-up has that of its run. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { RunError } from "../../core/errors.ts";
import { worktreeHomes } from "../../core/paths.ts";
import type { Role } from "../../core/role.ts";
import { withLandingTurn } from "../../isolation/landing/turn.ts";
import { toolShell } from "../../isolation/tool-shell.ts";
import { closeWorktree } from "../../isolation/worktree/close.ts";
import {
  addLinks,
  createWorktree,
  dueSetups,
  locate,
  type Needs,
  reopenWorktree,
  runSetups,
  type SetupPreparation,
} from "../../isolation/worktree/create.ts";
import { removeWorktree } from "../../isolation/worktree/remove.ts";
import type { Attempt } from "../../process/verdict.ts";
import { stepsOf } from "../../roles/find.ts";
import { allWorktrees, findIdleWorktree, idOf, type Worktree } from "../../store/worktrees.ts";
import { oneLine } from "../../text/printable.ts";
import { describeChecks, failedAttempt, withNotes } from "../attempts.ts";
import type { Scope, Stage, Task } from "../scope.ts";
import { servicesFor } from "../services.ts";
import { directoryOf } from "./workplace.ts";

const REPLACED =
  "The user has taken or discarded your earlier changes. Your files are now a new copy of the user's, so read a file again before you rely on it.";
const SETUP_SKIPPED = "[`setup` did not run, since it would run what a sandboxed child has written.]";

export const inWorktree: Stage = async (task, scope, next) => {
  const { role, history, step, cwd, text } = task;
  if (!role.worktree || task.worktree) return next(task);

  const earlier = history.worktrees[step];
  const owner = { run: scope.runId, runs: history.runs, role: role.name, task: oneLine(text, 200) };
  const needs = needsOf(role, task.roleDirectory ?? cwd, task, scope);
  const waiting = earlier && (await reopen(earlier.id, owner, scope));
  if (earlier && !waiting && history.runs.length === 1) {
    throw new RunError("BAD_CALL", "the work that it was to join has been applied or discarded meanwhile.");
  }
  scope.report({ type: "worktree" });
  const worktree =
    waiting ??
    (await preparing(task, scope, (progress) =>
      createWorktree({ cwd, needs, owner, id: earlier?.id ?? owner.run }, progress),
    ));

  const work = async (): Promise<Attempt> => {
    if (waiting) await addLinks(worktree, needs, scope.controls.signal);
    const isSetupDue = dueSetups(worktree, needs).size > 0;
    const isSetupSkipped = isSetupDue && worktree.wasSandboxed;
    if (isSetupDue && !isSetupSkipped) await preparing(task, scope, (progress) => runSetups(worktree, needs, progress));
    const result = await next({ ...task, worktree, worktreeNews: earlier?.hadWork && !waiting ? REPLACED : undefined });
    return isSetupSkipped ? withNotes(result, SETUP_SKIPPED) : result;
  };
  const attempt = await work().catch(failedAttempt);
  const { notes, isKept } = await closeWorktree(
    worktree,
    attempt.checks.map(({ command }) => command),
  );
  history.worktrees[step] = { id: idOf(worktree), hadWork: isKept };
  return {
    ...attempt,
    // What a check has proved of this worktree stands, whatever other steps do elsewhere.
    checks: [],
    hasChangedFiles: false,
    notes: [...describeChecks(attempt), ...attempt.notes, ...notes],
    worktrees: [...attempt.worktrees, ...(isKept ? [idOf(worktree)] : [])],
  };
};

/** The `link` and `setup` of the role, and of every step that will share its worktree. */
function needsOf(role: Role, cwd: string, task: Task, scope: Scope): Needs[] {
  const steps = role.steps ? stepsOf(role, scope.setup.catalog) : [];
  return [
    ...(typeof role.worktree === "object" ? [{ ...role.worktree, cwd }] : []),
    ...steps.flatMap((step) => needsOf(step.role, directoryOf(step.role, task.base) ?? cwd, task, scope)),
  ];
}

/** Undefined if the worktree is gone. */
async function reopen(
  id: string,
  { run, runs }: Pick<Worktree, "run" | "runs">,
  scope: Scope,
): Promise<Worktree | undefined> {
  const takeUp = async (recovered: string[]): Promise<Worktree | undefined> => {
    scope.host.warn(...recovered);
    const worktree = findIdleWorktree(id);
    if (worktree?.isUnready) await removeWorktree(worktree);
    if (!worktreeHomes().some((home) => existsSync(join(home, id)))) return undefined;
    if (!worktree) throw new RunError("BAD_CALL", "that run's worktree is in use or damaged.");
    return reopenWorktree(worktree, { run, runs });
  };
  const repository = allWorktrees().find((one) => idOf(one) === id)?.repository;
  return repository ? withLandingTurn(repository, takeUp, scope.controls.signal) : takeUp([]);
}

/** Runs `work` within the role's `timeout`, and shows the wait. */
async function preparing<Result>(
  { role }: Task,
  scope: Scope,
  work: (progress: SetupPreparation) => Promise<Result>,
): Promise<Result> {
  const { setup, host, controls, report } = scope;
  const bindingsIn: SetupPreparation["bindingsIn"] = (worktree, cwd) => {
    const { judge, filter, execute } = servicesFor({ role, cwd, worktree }, scope);
    const isReplaced = host.replacedTools().some(({ name }) => name === "bash");
    return { judge, filter, shell: isReplaced ? toolShell(execute, locate(worktree, cwd)) : undefined };
  };
  const deadline = new AbortController();
  const seconds = role.timeout ?? setup.settings.timeout;
  const tooLong = new RunError("TIMEOUT", `making its worktree took more than ${seconds} s. Raise \`timeout\`.`);
  const timer = seconds && setTimeout(() => deadline.abort(tooLong), seconds * 1000);
  report({ type: "wait", reason: "making a worktree" });
  try {
    const signal = AbortSignal.any([controls.signal, deadline.signal]);
    return await work({ signal, bindingsIn, onStep: (reason) => report({ type: "wait", reason }) });
  } finally {
    clearTimeout(timer || undefined);
    report({ type: "wait", reason: undefined });
  }
}
