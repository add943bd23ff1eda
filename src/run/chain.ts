/** A role with `steps`: each runs as a role of its own, and holds nothing while the next one waits. */

import { covers } from "../core/tools.ts";
import { Failure, faultOf } from "../errors.ts";
import { findRole } from "../roles/find.ts";
import type { Role, Step } from "../roles/role.ts";
import { NO_ATTEMPT } from "./events.ts";
import type { Job } from "./job.ts";
import { checkTask } from "./task.ts";

export async function runChain(job: Job, steps: Step[], runRole: (job: Job) => Promise<string>): Promise<string> {
  const { run, catalog, role: chain } = job;
  let previous: { role: string; answer: string } | undefined;
  for (const [index, step] of steps.entries()) {
    // Loading has made sure that only a `manual` chain has a `manual` step.
    const role = asStepOf(chain, findRole(catalog, step.agent, "user"));
    const label = `step ${index + 1} of ${steps.length} (${role.name})`;
    run.update({ step: label, progress: { ...run.progress, ...NO_ATTEMPT } });
    run.log("note", label);
    try {
      const task = stepTask(step, job.task, previous);
      checkTask(role.name, task);
      previous = { role: role.name, answer: await runRole({ ...job, role, task }) };
      run.previous = previous.answer;
    } catch (error) {
      const { code, message } = faultOf(error);
      throw new Failure(code, `${label}: ${message}`);
    }
  }
  return run.previous;
}

function stepTask(step: Step, task: string, previous?: { role: string; answer: string }): string {
  // In one pass, so that `{previous}` within a task or an answer stays as it is.
  const filled = step.task?.replace(/\{(task|previous)\}/g, (_, name) =>
    name === "task" ? task : (previous?.answer ?? ""),
  );
  return (
    filled ?? (previous ? `${task}\n\nThe answer of the previous step (${previous.role}):\n${previous.answer}` : task)
  );
}

/** A chain's keys are its steps' defaults, and its restrictions hold for all of them. */
function asStepOf(chain: Role, step: Role): Role {
  const inChain = (tool: string): boolean => chain.tools.some((entry) => covers(entry, tool));
  // A step that is a chain, and says nothing of tools, passes on what it is given.
  const open = step.steps && !step.limitsTools;
  const domains = chain.sandbox?.allowedDomains;
  return {
    ...step,
    model: step.model?.length ? step.model : chain.model,
    thinking: step.thinking ?? chain.thinking,
    temperature: step.temperature ?? chain.temperature,
    maxTurns: step.maxTurns ?? chain.maxTurns,
    nudgeAfter: step.nudgeAfter ?? chain.nudgeAfter,
    grounded: step.grounded ?? chain.grounded,
    timeout: step.timeout ?? chain.timeout,
    contextFiles: step.contextFiles ?? chain.contextFiles,
    extensions: [...(chain.extensions ?? []), ...(step.extensions ?? [])],
    skills: [...(chain.skills ?? []), ...(step.skills ?? [])],
    tools: chain.limitsTools ? (open ? chain.tools : step.tools.filter(inChain)) : step.tools,
    limitsTools: step.limitsTools || chain.limitsTools,
    sandbox: domains
      ? { allowedDomains: domains.filter((one) => step.sandbox?.allowedDomains.includes(one) ?? true) }
      : step.sandbox,
  };
}
