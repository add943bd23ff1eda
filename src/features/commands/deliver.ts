/** Starts the user's own runs, and brings their answers into the conversation. */

import { mutex } from "../../kernel/concurrency.ts";
import { isDisposed } from "../../kernel/host/disposal.ts";
import type { Call } from "../../kernel/run/call.ts";
import type { Outcome } from "../../kernel/run/details.ts";
import { readOptions } from "../../kernel/run/options.ts";
import { answerMessage, replyCap } from "../../kernel/run/reply.ts";
import type { Run } from "../../kernel/run/run.ts";
import type { Session } from "../../kernel/session/open.ts";
import { oneLine, printable } from "../../kernel/text/printable.ts";
import { saveSessionNow } from "../conversations/session-file.ts";

export function deliverUsersRuns(session: Session): void {
  session.runs.onStart((run) => deliverToUser(run, session));
}

export function followUp(run: string, task: string, session: Session, extras: Partial<Call> = {}): Run {
  session.setups.load();
  return startForUser({ agent: "", task, options: readOptions({ resume: run }), ...extras }, session);
}

export function startForUser(call: Omit<Call, "origin">, { ctx, runs, setups }: Session): Run {
  return runs.start({ ...call, origin: "user", isLast: !ctx.hasUI }, setups.current);
}

/** The answer to a run of the user's enters the conversation, and starts no turn. */
async function deliverToUser(run: Run, session: Session): Promise<void> {
  const { pi, ctx, runs, setups } = session;
  const { call } = run;
  if (call.origin !== "user") return;
  const outcome = await run.outcome;
  if (isDisposed(ctx) || !runs.has(run)) return;
  const task = oneLine((call.title ?? call.task).slice(0, 1000), 200);
  const earlier = call.options?.resume;
  const what = `${call.action ?? "asked"} ${run.role}`;
  const heading = `[The user ${what}${earlier ? `, after run ${oneLine(earlier, 64)}` : ""}: ${task}]`;
  const cap = replyCap(setups.current.settings, ctx.getContextUsage(), 1);
  pi.sendMessage(answerMessage(heading, { ...outcome, task }, cap), { triggerTurn: false });
  saveSessionNow(ctx);
  if (outcome.error?.code === "QUESTION" && ctx.hasUI) await putToUser(outcome, session);
}

/** A dialog would take the place of the panel, which shows the question itself. */
function putToUser({ run, role, error }: Outcome, session: Session): Promise<void> {
  const { ctx, host } = session;
  return mutex(`dialog ${host.sessionManager.getSessionId()}`, async () => {
    if (isDisposed(ctx) || session.link.closePanel) return;
    const answer = await ctx.ui.input(printable(`${role} asks: ${error?.message}`));
    if (answer?.trim() && !isDisposed(ctx)) followUp(run, answer, session);
  });
}
