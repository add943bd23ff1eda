/** Adds the mentioned answers to a call's task. If one of those runs is still going, the call waits for it. */
import { once } from "node:events";
import type { Call } from "../../kernel/run/call.ts";
import type { Run } from "../../kernel/run/run.ts";
import type { Scope, Stage } from "../../kernel/run/scope.ts";
import { normalizeName } from "../../kernel/text/names.ts";
import { wordsIn } from "../records/names.ts";
import { mentionedAnswers } from "./answers.ts";

export const withAnswers: Stage<Call> = async (call, scope, next) => {
  const { session, controls, report } = scope;
  const typed = call.title ?? call.task;
  for (const { role, outcome } of mentionedAndRunning(typed, scope)) {
    report({ type: "wait", reason: `Waiting for the answer of ${role}` });
    await Promise.race([outcome, once(controls.signal, "abort")]);
    report({ type: "wait", reason: undefined });
    controls.signal.throwIfAborted();
  }
  return next({ ...call, title: typed, task: [call.task, ...mentionedAnswers(typed, session)].join("\n\n") });
};

/** Only runs that started before this one, so no two wait for each other. They may not have their names yet. */
function mentionedAndRunning(text: string, { run, session }: Scope): Run[] {
  const { running } = session.runs;
  const earlier = running.slice(0, Math.max(0, running.indexOf(run)));
  return wordsIn(text).flatMap((word) => {
    const isMeant = ({ id, role, details }: Run): boolean =>
      [id, role, details.name ?? id].some((name) => `@${normalizeName(name)}` === normalizeName(word));
    return earlier.findLast(isMeant) ?? [];
  });
}
