/** Gives a call its history: a new one or, for a follow-up, that of the run which it continues. Saves it at the end. */
import { existsSync } from "node:fs";
import { messageOf, RunError } from "../core/errors.ts";
import { withLock } from "../core/lock.ts";
import type { Attempt } from "../process/verdict.ts";
import { findEntry } from "../roles/find.ts";
import { findHistory, type History, historyFile, saveHistory } from "../store/histories.ts";
import { oneLine } from "../text/printable.ts";
import { withNotes } from "./attempts.ts";
import type { Call } from "./call.ts";
import { joinedWork } from "./joining.ts";
import { FIRST_STEP, type FollowUp, type Scope, type Setup } from "./scope.ts";

type Work = (history: History, followUp?: FollowUp) => Promise<Attempt>;

const WAITING = "Waiting: an earlier follow-up is using this run's conversation";

export async function withHistory(call: Call, scope: Scope, work: Work): Promise<Attempt> {
  const { runId, setup, controls, report } = scope;
  const { resume } = call.options ?? {};
  const { id: joined, ...options } = joinedWork(call.options ?? {}, setup.cwd);
  if (resume === undefined) {
    const { inline, task } = call;
    const agent = (!inline && findEntry(setup.catalog, call.agent)?.name) || call.agent;
    const first = { runs: [runId], project: setup.cwd, agent, inline, task, options: [options] };
    return recorded(
      {
        version: 1,
        ...first,
        isComplete: false,
        steps: {},
        worktrees: joined ? { [FIRST_STEP]: { id: joined, hadWork: true } } : {},
      },
      undefined,
      call,
      scope,
      work,
    );
  }

  const file = historyFile(historyToContinue(resume, call, setup));
  const continueIt = (): Promise<Attempt> => {
    report({ type: "wait", reason: undefined });
    const earlier = historyToContinue(resume, call, setup); // it may have changed during the wait
    if (joined && earlier.worktrees[FIRST_STEP]?.id !== joined) {
      throw new RunError("BAD_CALL", "a follow-up works where its run did. For another worktree, start a new run.");
    }
    // A follow-up that failed before it reached a child has left every step with its answer, and nothing to finish.
    const isComplete = earlier.isComplete || Object.values(earlier.steps).every(({ answer }) => answer !== undefined);
    const history = { ...earlier, isComplete, runs: [...earlier.runs, runId], options: [...earlier.options, options] };
    return recorded(history, { message: call.task, choices: options.choices }, call, scope, work);
  };
  return withLock(file, continueIt, {
    signal: controls.signal,
    onWait: () => report({ type: "wait", reason: WAITING }),
  });
}

function historyToContinue(run: string, { agent, origin }: Call, { cwd, catalog }: Setup): History {
  const history = findHistory(run);
  const refusal = (why: string): RunError =>
    new RunError("BAD_CALL", `run \`${oneLine(run, 64)}\` cannot be continued: ${why}`);
  if (!history || (history.inline && origin !== "api" && origin !== "user")) {
    const kept = "A run is kept for as long as `keepRunsDays` says.";
    throw refusal(`it is unknown or has expired. ${kept} Start a new run, with the whole task.`);
  }
  if (history.project !== cwd) {
    const fix = existsSync(history.project)
      ? ". Continue it from there."
      : `, which no longer exists. Start a new run. To join its waiting work, use /sub --in ${run}.`;
    throw refusal(`it ran in ${history.project}${fix}`);
  }
  const named = findEntry(catalog, agent)?.name;
  if (named && named !== history.agent) throw refusal(`it is a run of \`${history.agent}\`. Name that role.`);
  return history;
}

async function recorded(
  history: History,
  followUp: FollowUp | undefined,
  call: Call,
  scope: Scope,
  work: Work,
): Promise<Attempt> {
  const attempt = await work(history, followUp);
  // A call that was refused must leave nothing behind, least of all an option that every later follow-up would inherit.
  if (Object.keys(history.steps).length === 0 || (attempt.error?.code === "BAD_CALL" && attempt.turns === 0)) {
    return attempt;
  }
  try {
    saveHistory({ ...history, isComplete: !attempt.error });
  } catch (error) {
    scope.host.warn(`a run could not be kept for a follow-up: ${messageOf(error)}`);
    return attempt;
  }
  return withNotes(attempt, ...howToContinue(attempt, call, scope));
}

function howToContinue({ error }: Attempt, { origin }: Call, { runId, setup }: Scope): string[] {
  const isQuestion = error?.code === "QUESTION";
  if (origin === "api") return [];
  if (origin === "user") {
    if (isQuestion) return [`To answer: /sub ${runId} <answer>`];
    return error?.code === "TURN_LIMIT" || error?.code === "TIMEOUT" ? [`To go on: /sub ${runId} <message>`] : [];
  }
  if (isQuestion) return [`To answer, call subagent again with "resume": "${runId}", and your answer as the task.`];
  return setup.settings.callOptions?.includes("resume") ? [`[For a follow-up, set "resume": "${runId}".]`] : [];
}
