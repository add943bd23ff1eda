/** The one loop that tries a task again. The error's code decides on which model: the same, the role's next, or a stronger one. */
import { clampThinkingLevel } from "@earendil-works/pi-ai";
import type { ErrorCode } from "../../core/error-codes.js";
import { candidates, modelName, resolveModel } from "../../models/resolve.ts";
import type { Attempt } from "../../process/verdict.ts";
import { oneLine } from "../../text/printable.ts";
import { failedAttempt, withNotes } from "../attempts.ts";
import { prepareEscalation } from "../escalation.ts";
import type { ChildTask, Next, Scope, Task } from "../scope.ts";

type Remedy = "same model" | "next model" | "stronger model";

const REMEDIES: Partial<Record<ErrorCode, Remedy>> = {
  MODEL_NOT_FOUND: "next model",
  SERVER_UNREACHABLE: "next model",
  CHECK_FAILED: "stronger model",
  BAD_OUTPUT: "stronger model",
  UNGROUNDED: "stronger model",
  NO_ANSWER: "stronger model",
  LOOP: "stronger model",
  TURN_LIMIT: "stronger model",
  ANSWER_CUT: "stronger model",
};

export async function withRetries(first: Task, scope: Scope, next: Next<ChildTask>): Promise<Attempt> {
  const { settings } = scope.setup;
  const escalation = await prepareEscalation(first, scope);
  let task = first;
  let skipped: string[] = [];
  for (;;) {
    const [name = "inherit", ...others] = candidates(task.role, settings).slice(skipped.length);
    const { attempt, label, remedy } = await tryModel(name, task, scope, next);
    if (remedy === "same model") continue;
    if (remedy === "next model" && others.length > 0) {
      skipped.push(`${label} (${attempt.error?.code})`);
      continue;
    }
    const tried = skipped.join(", ");
    const note = attempt.error ? `[Tried first: ${tried}.]` : `[Answered by ${label}, in place of ${tried}.]`;
    const result = tried ? withNotes(attempt, note) : attempt;
    const stronger = remedy === "stronger model" && task === first ? await escalation?.begin(result) : undefined;
    if (!stronger) return escalation?.conclude(result) ?? result;
    [task, skipped] = [stronger, []];
  }
}

async function tryModel(
  name: string,
  task: Task,
  { setup, host, report }: Scope,
  next: Next<ChildTask>,
): Promise<{ attempt: Attempt; label: string; remedy?: Remedy }> {
  report({ type: "model", model: oneLine(name, 200) });
  const choice = await resolveModel(name, task.role, setup.settings, host).catch(failedAttempt);
  if ("turns" in choice) return { attempt: choice, label: oneLine(name, 200), remedy: "next model" };

  const model = modelName(choice.model);
  const level = choice.thinking ?? setup.defaultThinking;
  report({
    type: "model",
    model,
    thinking: choice.model.reasoning ? clampThinkingLevel(choice.model, level) : undefined,
  });
  const attempt = await next({ ...task, ...choice } as ChildTask); // `asChain` has passed on no chain
  return { attempt: { ...attempt, model, thinking: choice.thinking }, label: model, remedy: remedyFor(attempt) };
}

function remedyFor({ error, turns, text, wasCrowdedOut }: Attempt): Remedy | undefined {
  // The context can run out in the middle of a first reply. No tool has run by then.
  if (wasCrowdedOut && turns === 0) return "same model";
  const remedy = error && REMEDIES[error.code];
  // Only a stronger model may take over work that has begun.
  return remedy === "stronger model" || (turns === 0 && text === "") ? remedy : undefined;
}
