/** A role with `steps`. Each step goes through the whole pipeline, and holds no slot or lock once it has ended. */

import { type Attempt, NO_ATTEMPT } from "../../process/verdict.ts";
import { stepsOf } from "../../roles/find.ts";
import { followedBy } from "../attempts.ts";
import type { Scope, Stage, Task } from "../scope.ts";

type Previous = { role: string; answer: string };

export function asChain(runRole: (task: Task, scope: Scope) => Promise<Attempt>): Stage {
  return async (task, scope, next) => {
    if (!task.role.steps) return next(task);
    const steps = stepsOf(task.role, scope.setup.catalog);
    let total = NO_ATTEMPT;
    let previous: Previous | undefined;

    for (const [index, { role, task: template }] of steps.entries()) {
      const label = `step ${index + 1} of ${steps.length} (${role.name})`;
      scope.report({ type: "step", label });
      total = followedBy(total, await runRole({ ...task, role, text: stepTask(template, task.text, previous) }, scope));
      const { text, error } = total;
      if (error) {
        const partial = [previous?.answer, text].filter(Boolean).join("\n\n");
        return { ...total, text: partial, error: { ...error, message: `${label}: ${error.message}` } };
      }
      previous = { role: role.name, answer: text };
      if (index + 1 < steps.length) scope.report({ type: "step_answer", text });
    }
    return total;
  };
}

function stepTask(template: string | undefined, task: string, previous?: Previous): string {
  // In one pass, so that `{previous}` within a task or an answer stays as it is.
  if (template)
    return template.replace(/\{(task|previous)\}/g, (_, name) => (name === "task" ? task : (previous?.answer ?? "")));
  return previous ? `${task}\n\nThe answer of the previous step (${previous.role}):\n${previous.answer}` : task;
}
