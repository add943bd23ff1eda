/** A role with `steps`. Each step goes through the whole pipeline, and holds no slot or lock once it has ended. */
import { type Attempt, NO_ATTEMPT } from "../../process/verdict.ts";
import { stepsOf } from "../../roles/find.ts";
import { followedBy } from "../attempts.ts";
import type { Scope, Stage, Task } from "../scope.ts";
import { type RunRole, sideBySide } from "./parallel.ts";

type Previous = { roles: string; answer: string };

export function asChain(runRole: RunRole): Stage {
  return async (task, scope, next) => (task.role.steps ? runChain(task, scope, runRole) : next(task));
}

async function runChain(task: Task, scope: Scope, runRole: RunRole): Promise<Attempt> {
  const steps = task.role.steps ? stepsOf(task.role, scope.setup.catalog) : [];
  const groups = [...Map.groupBy(steps, ({ place }) => place).values()];
  let total = NO_ATTEMPT;
  let previous: Previous | undefined;

  for (const [index, group] of groups.entries()) {
    const roles = group.map(({ role }) => role.name).join(", ");
    const isLast = index + 1 === groups.length;
    const tasks = group.map((step) => ({
      ...task,
      role: step.role,
      text: stepTask(step.task, task.text, previous),
      step: `${task.step}-${steps.indexOf(step)}`,
      isLastStep: task.isLastStep && isLast,
    }));
    const position = `step ${index + 1} of ${groups.length}`;
    scope.report({ type: "step", label: `${position} (${roles})` });
    const [only, ...others] = tasks;
    const attempt = await (only && others.length === 0 ? runRole(only, scope) : sideBySide(tasks, scope, runRole));

    total = followedBy(total, attempt);
    const { text, error } = total;
    if (error) {
      const partial = [previous?.answer, text].filter(Boolean).join("\n\n");
      const label = others.length === 0 ? `${position} (${roles})` : position;
      return { ...total, text: partial, error: { ...error, message: `${label}: ${error.message}` } };
    }
    previous = { roles, answer: text };
    if (!isLast) scope.report({ type: "step_answer", text });
  }
  return total;
}

function stepTask(template: string | undefined, task: string, previous?: Previous): string {
  // In one pass, so that `{previous}` within a task or an answer stays as it is.
  if (template)
    return template.replace(/\{(task|previous)\}/g, (_, name) => (name === "task" ? task : (previous?.answer ?? "")));
  return previous ? `${task}\n\nThe answer of the previous step (${previous.roles}):\n${previous.answer}` : task;
}
