/** Tries a role's models in order. The next is tried only if this one was missing or unreachable, and produced no output. */
import { clampThinkingLevel } from "@earendil-works/pi-ai";
import { RunError } from "../../core/errors.ts";
import { candidates, modelName, resolveModel } from "../../models/resolve.ts";
import type { Attempt } from "../../process/verdict.ts";
import { oneLine } from "../../text/printable.ts";
import { failedAttempt, withNotes } from "../attempts.ts";
import type { ChildTask, Next, Scope, Task } from "../scope.ts";

export async function tryEachModel(task: Task, scope: Scope, next: Next<ChildTask>): Promise<Attempt> {
  const names = candidates(task.role, scope.setup.settings);
  const skipped: string[] = [];
  for (;;) {
    const { model, attempt, wasUnavailable } = await tryModel(names[skipped.length] ?? "inherit", task, scope, next);
    if (wasUnavailable && skipped.length + 1 < names.length) {
      skipped.push(`${model} (${attempt.error?.code})`);
      continue;
    }
    if (skipped.length === 0) return attempt;
    const others = skipped.join(", ");
    const note = attempt.error ? `[Tried first: ${others}.]` : `[Answered by ${model}, in place of ${others}.]`;
    return withNotes(attempt, note);
  }
}

async function tryModel(
  name: string,
  task: Task,
  { setup, host, report }: Scope,
  next: Next<ChildTask>,
): Promise<{ model: string; attempt: Attempt; wasUnavailable: boolean }> {
  let model = oneLine(name, 200);
  report({ type: "model", model });
  try {
    const choice = await resolveModel(name, task.role, setup.settings, host);
    const thinking = choice.model.reasoning
      ? clampThinkingLevel(choice.model, choice.thinking ?? setup.defaultThinking)
      : undefined;
    model = modelName(choice.model);
    report({ type: "model", model, thinking });

    const attempt = await next({ ...task, ...choice } as ChildTask); // `asChain` has passed on no chain
    const isMissing = attempt.error?.code === "MODEL_NOT_FOUND" || attempt.error?.code === "SERVER_UNREACHABLE";
    return {
      model,
      attempt: { ...attempt, model, thinking: choice.thinking },
      wasUnavailable: isMissing && attempt.turns === 0 && attempt.text === "",
    };
  } catch (error) {
    return { model, attempt: failedAttempt(error), wasUnavailable: error instanceof RunError };
  }
}
