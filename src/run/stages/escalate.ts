/** `escalate:`. If the model itself fails the task, the task runs once more on a stronger one. */
import { rmSync } from "node:fs";
import type { ErrorCode } from "../../core/error-codes.js";
import { messageOf } from "../../core/errors.ts";
import { checkpoint } from "../../isolation/worktree-work.ts";
import { modelName, resolveModel } from "../../models/resolve.ts";
import { oneLine } from "../../text/printable.ts";
import { describeChanges, followedBy, withNotes } from "../attempts.ts";
import type { Stage } from "../scope.ts";

/** The failures that a stronger model may avoid. The others are the server's, the role's or the user's doing. */
const OF_THE_MODEL: ErrorCode[] = ["CHECK_FAILED", "UNGROUNDED", "NO_ANSWER", "LOOP", "TURN_LIMIT", "ANSWER_CUT"];

export const escalate: Stage = async (task, { setup, host, controls, report }, next) => {
  const { role, worktree } = task;
  const names = role.escalate ?? setup.settings.escalate ?? [];
  if (names.length === 0) return next(task);
  // In a worktree that other steps are using, their changes would be taken back too.
  const takeBack = worktree && !task.sharesWorktree ? await checkpoint(worktree) : undefined;
  const first = await next(task);
  if (!first.error || !OF_THE_MODEL.includes(first.error.code) || controls.signal.aborted) return first;

  const stronger = { ...role, model: names, stepThinking: undefined, isModelChosen: true };
  const failure = `${first.model} failed with ${first.error.code}`;
  let firstPatch: string | undefined;
  try {
    const { model, thinking } = await Promise.any(
      names.map((name) => resolveModel(name, stronger, setup.settings, host)),
    );
    if (modelName(model) === first.model && thinking === first.thinking) return first;
    firstPatch = await takeBack?.();
  } catch (error) {
    return withNotes(
      first,
      `[Not escalated to ${names.join(", ")}: ${messageOf(error instanceof AggregateError ? error.errors[0] : error)}]`,
    );
  }

  report({ type: "step", label: `escalated, since ${failure}` });
  const changes = describeChanges(first);
  const earlier = `An earlier attempt at this task failed: ${oneLine(first.error.message, 600)}\nIts changes are still in place.`;
  const text = changes.length > 0 ? [task.text, "", earlier, ...changes].join("\n") : task.text;
  const second = await next({ ...task, role: stronger, text });
  const attempt = followedBy({ ...first, notes: [] }, second);
  if (!second.error) {
    if (firstPatch) rmSync(firstPatch);
    return withNotes(attempt, `[Answered by ${second.model}, since ${failure}.]`);
  }
  const where = firstPatch ? ` That attempt's changes are in ${firstPatch}` : "";
  return withNotes({ ...attempt, text: second.text || first.text }, `[Escalated, since ${failure}.${where}]`);
};
