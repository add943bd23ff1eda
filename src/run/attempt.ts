/** One role on one model: plan, queue, child, verdict. */
import { WRITE_TOOLS } from "../core/tools.ts";
import { Failure } from "../errors.ts";
import { modelName } from "../models/names.ts";
import { isOurs } from "../ollama/provider.ts";
import { realPath, repositoryOf } from "../paths.ts";
import { NO_ACTIVITY } from "./activity.ts";
import { bookmark } from "./conversations.ts";
import { NO_ATTEMPT } from "./events.ts";
import { checkFit, firstPromptTokens } from "./fit.ts";
import type { JobOnModel } from "./job.ts";
import { withLock } from "./locks.ts";
import type { Plan } from "./plan.ts";
import { prepare } from "./prepare.ts";
import { takeSlot } from "./slot.ts";
import { bootChild } from "./spawn.ts";
import { supervise } from "./supervise.ts";
import { type Ending, SHARED_CONTEXT, verdict } from "./verdict.ts";

export async function attempt(job: JobOnModel): Promise<string> {
  const { role, task, model, run, cwd } = job;
  checkFit(role, task, model);
  const work = async (): Promise<string> => runChild(job, await prepare(job));
  const writes = role.limitsTools && role.tools.some((tool) => WRITE_TOOLS.includes(tool));
  if (!writes || job.worktree) return work();
  const repository = repositoryOf(realPath(cwd)) ?? realPath(cwd);
  return withLock(repository, run, "queued behind a child that writes in this repository (worktree: true)", work);
}

async function runChild(job: JobOnModel, plan: Plan): Promise<string> {
  const { parent, role, task, model, run, conversation } = job;
  run.update({
    progress: { ...run.progress, ...NO_ATTEMPT },
    activity: { ...NO_ACTIVITY, lines: run.activity.lines, context: firstPromptTokens(role, task) },
  });
  const { turns } = run.progress;
  const takeBack = conversation && bookmark(conversation);

  const slot = await takeSlot(job, () => parent.standby.hold(run.callId, plan, bootChild, "next in line"));
  const onOllama = slot.server.kind === "ollama";
  const start = { task, watchForCuts: onOllama && !isOurs(model) ? slot.address : undefined };
  const crowdedOut = (): boolean => slot.crowded && SHARED_CONTEXT.test(run.progress.last?.error ?? "");
  let ending: Ending;
  try {
    const child = parent.standby.take(run.callId, plan) ?? bootChild(plan);
    ending = await supervise(child, start, run, role.timeout ?? parent.settings.timeout);
    if (crowdedOut()) slot.goOneAtATime();
  } finally {
    slot.release();
  }
  if (role.sandbox) await (await import("../isolation/stand-ins.ts")).removeStandIns(plan.cwd);
  run.spending.push({ role: role.name, model: modelName(model), usage: run.progress.spent });

  if (run.progress.turns > turns) run.inbox.splice(0, run.progress.heard);
  else {
    // It has done nothing, so the task may be given again, and must not stand twice in the conversation.
    if (takeBack) takeBack();
    if (crowdedOut()) return runChild(job, plan);
  }
  const answer = verdict(run.progress, ending, {
    model,
    onOllama,
    tools: plan.brief.tools,
    prompt: `${role.body}\n${task}`,
  });
  if (answer instanceof Failure) throw answer;
  return answer;
}
