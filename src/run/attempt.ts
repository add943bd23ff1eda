/** One role on one model: plan, queue, child, verdict. */
import { Failure } from "../errors.ts";
import { isOurs } from "../ollama/provider.ts";
import { NO_ATTEMPT } from "./events.ts";
import { prepare, type Subject } from "./prepare.ts";
import type { Run } from "./run.ts";
import { takeSlot } from "./slot.ts";
import { bootChild } from "./spawn.ts";
import { type Ending, supervise } from "./supervise.ts";
import { checkFit } from "./task.ts";
import { isHopeless, SHARED_CONTEXT, verdict } from "./verdict.ts";

export interface Job extends Subject {
  task: string;
  run: Run;
}

export async function attempt(job: Job): Promise<string> {
  const { parent, role, task, model, run } = job;
  run.update({ progress: { ...run.progress, ...NO_ATTEMPT } });
  checkFit(role, task, model);
  const plan = await prepare(job);
  const { turns } = run.progress;

  const slot = await takeSlot(job, () => parent.standby.hold(run.callId, plan, bootChild, "next in line"));
  const onOllama = slot.server.kind === "ollama";
  const start = { task, watchForCuts: onOllama && !isOurs(model) ? slot.address : undefined };
  let ending: Ending;
  try {
    const child = parent.standby.take(run.callId, plan) ?? bootChild(plan);
    ending = await supervise(child, start, run, { timeout: role.timeout ?? parent.settings.timeout, isHopeless });
    if (slot.crowded && SHARED_CONTEXT.test(run.progress.last?.error ?? "")) slot.goOneAtATime();
  } finally {
    slot.release();
  }
  // It was the other children that left no room, and this one has done nothing yet.
  if (slot.crowded && SHARED_CONTEXT.test(run.progress.last?.error ?? "") && run.progress.turns === turns)
    return attempt(job);

  const answer = verdict(run.progress, ending, { model, onOllama, tools: plan.brief.tools });
  if (answer instanceof Failure) throw answer;
  return answer;
}
