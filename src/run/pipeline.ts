/** The way of one call. The tool, /sub and the code API all end up in `perform`. */
import { RunError } from "../core/errors.ts";
import type { Role } from "../core/role.ts";
import { candidates, resolveModel } from "../models/resolve.ts";
import type { Plan } from "../process/spawn.ts";
import type { Attempt } from "../process/verdict.ts";
import { findRole, inlineRole } from "../roles/find.ts";
import { listOf } from "../text/printable.ts";
import { failedAttempt, withNotes } from "./attempts.ts";
import { type Call, validateTask } from "./call.ts";
import { runChild } from "./child.ts";
import { withHistory } from "./history.ts";
import { planChild } from "./plan.ts";
import {
  type ChildTask,
  FIRST_STEP,
  type Host,
  type Next,
  type Scope,
  type Setup,
  type Stage,
  type Task,
} from "./scope.ts";
import { asChain } from "./stages/chain.ts";
import { listChanges } from "./stages/changes.ts";
import { rejectOversizedTask, withRealContext } from "./stages/fit.ts";
import { withOptions } from "./stages/options.ts";
import { withOutputSchema } from "./stages/output.ts";
import { rejectWriterOfReadOnlyParent } from "./stages/read-only-parent.ts";
import { resumable } from "./stages/resume.ts";
import { withRetries } from "./stages/retry.ts";
import { directoryOf, inConversation, inDirectory, oneWriterAtATime } from "./stages/workplace.ts";
import { inWorktree } from "./stages/worktree.ts";
import { handOver } from "./take-over.ts";

// A run takes its history, its conversation, the repository, then a slot. With this one order, no two runs can deadlock.
const ROLE_STAGES: Stage[] = [
  withOptions,
  rejectWriterOfReadOnlyParent,
  withOutputSchema,
  inDirectory,
  inWorktree,
  asChain(runRole),
  resumable,
  inConversation,
];
const MODEL_STAGES: Stage<ChildTask>[] = [withRealContext, rejectOversizedTask, oneWriterAtATime, listChanges];

/** Throws if the call names no role that can run. */
export async function perform(call: Call, scope: Scope): Promise<Attempt> {
  const { setup } = scope;
  const { resume, mistake, ignored = [] } = call.options ?? {};
  validateTask(resume ?? call.agent, call.task);
  if (mistake) throw new RunError("BAD_CALL", mistake);
  const attempt = await withHistory(call, scope, (history, followUp) => {
    const { agent, inline, task: text } = history;
    const caller = call.origin === "user" ? "user" : "program";
    const role = inline ? inlineRole(inline, setup.catalog, setup) : findRole(setup.catalog, agent, caller);
    if (setup.settings.blocker) throw new RunError("ROLE_INVALID", setup.settings.blocker);
    const place = { base: setup.cwd, cwd: setup.cwd, step: FIRST_STEP, isLastStep: true };
    return runRole({ role, text, images: call.images, history, followUp, ...place }, scope);
  });
  return ignored.length > 0 ? withNotes(attempt, `[Ignored in the call: ${listOf(ignored, 12)}.]`) : attempt;
}

function runRole(task: Task, scope: Scope): Promise<Attempt> {
  return runStages(ROLE_STAGES, task, scope, (placed) => withRetries(placed, scope, (one) => runOnModel(one, scope)));
}

function runOnModel(task: ChildTask, scope: Scope): Promise<Attempt> {
  return runStages(MODEL_STAGES, task, scope, (ready) =>
    scope.takeOver ? handOver(ready, scope, scope.takeOver) : runChild(ready, scope),
  );
}

/** Runs each stage around the next, with `last` innermost. What a stage throws becomes a failed attempt. */
async function runStages<T>([stage, ...rest]: Stage<T>[], task: T, scope: Scope, last: Next<T>): Promise<Attempt> {
  try {
    scope.controls.signal.throwIfAborted();
    return await (stage ? stage(task, scope, (changed) => runStages(rest, changed, scope, last)) : last(task));
  } catch (error) {
    return failedAttempt(error);
  }
}

/** The plan that a call to this role will have. Undefined if that cannot be known until the call runs. */
export async function planAhead(role: Role, setup: Setup, host: Host): Promise<Plan | undefined> {
  if (role.steps || role.worktree || setup.settings.blocker) return undefined;
  const [name = "inherit"] = candidates(role, setup.settings);
  const choice = await resolveModel(name, role, setup.settings, host);
  return planChild({ role, cwd: directoryOf(role, setup.cwd) ?? setup.cwd, ...choice }, setup, host);
}
