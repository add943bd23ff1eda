/** `escalate:`. If the model itself fails the task, the task runs once more on a stronger one. */
import { rmSync } from "node:fs";
import type { ErrorCode } from "../../core/error-codes.js";
import { messageOf } from "../../core/errors.ts";
import { type Checkpoint, checkpoint, firstPatchOf, returnTo, setAside } from "../../isolation/worktree/checkpoint.ts";
import { modelName, resolveModel } from "../../models/resolve.ts";
import type { Attempt } from "../../process/verdict.ts";
import { bookmark } from "../../store/conversation-file.ts";
import { oneLine } from "../../text/printable.ts";
import { describeChanges, followedBy, withNotes } from "../attempts.ts";
import type { Stage } from "../scope.ts";

/** The failures that a stronger model may avoid. The others are the server's, the role's or the user's doing. */
const OF_THE_MODEL: ErrorCode[] = ["CHECK_FAILED", "UNGROUNDED", "NO_ANSWER", "LOOP", "TURN_LIMIT", "ANSWER_CUT"];

export const escalate: Stage = async (task, { setup, host, controls, report }, next) => {
  const { role } = task;
  const names = role.escalate ?? setup.settings.escalate ?? [];
  if (names.length === 0) return next(task);

  // In a worktree that other steps are using, their changes would be taken back too.
  const worktree = task.sharesWorktree ? undefined : task.worktree;
  const start = worktree && (await checkpoint(worktree));
  const conversation = task.conversation ?? task.keepConversationAs;
  const forgetFirst = conversation ? bookmark(conversation) : undefined;
  const messages = [...controls.inbox];
  const stopListening = controls.onMessage((message) => messages.push(message));
  const first = await next(task);
  if (!first.error || !OF_THE_MODEL.includes(first.error.code) || controls.signal.aborted) {
    stopListening();
    return first;
  }

  const stronger = { ...role, model: names, stepThinking: undefined, isModelChosen: true };
  const notEscalated = (why: string): Attempt => withNotes(first, `[Not escalated to ${names.join(", ")}: ${why}]`);
  let firstWork: Checkpoint | undefined;
  try {
    const { model, thinking } = await Promise.any(
      names.map((name) => resolveModel(name, stronger, setup.settings, host)),
    );
    if (modelName(model) === first.model && thinking === first.thinking) return first;
    firstWork = worktree && start && (await setAside(worktree, start));
  } catch (error) {
    return notEscalated(messageOf(error instanceof AggregateError ? error.errors[0] : error));
  } finally {
    stopListening();
  }

  // The stronger model starts where the first did: it sees no edits that were taken back, and gets every message.
  const rememberFirst = conversation ? bookmark(conversation) : undefined;
  forgetFirst?.();
  const unread = controls.inbox.splice(0, controls.inbox.length, ...messages).length;
  const failure = `${first.model} failed with ${first.error.code}`;
  report({ type: "step", label: `escalated, since ${failure}` });
  const second = await next({
    ...task,
    role: stronger,
    text: withEarlierChanges(task.text, first, task.sharesWorktree),
  });

  const hasFailedIdly = second.error && (start && worktree ? (await checkpoint(worktree)).tree === start.tree : true);
  if (hasFailedIdly && worktree && firstWork) await returnTo(worktree, firstWork);
  if (worktree && (hasFailedIdly || !second.error)) rmSync(firstPatchOf(worktree), { force: true });
  if (second.error && second.turns === 0 && !controls.signal.aborted) {
    rememberFirst?.();
    controls.inbox.splice(0, messages.length - unread);
    return notEscalated(`${second.error.code}, ${oneLine(second.error.message, 300)}`);
  }

  const attempt = followedBy({ ...first, notes: [] }, second);
  if (!second.error) return withNotes(attempt, `[Answered by ${second.model}, since ${failure}.]`);
  const isRestored = hasFailedIdly && firstWork?.tree !== start?.tree;
  const where = isRestored ? " The changes in the worktree are that first attempt's." : "";
  return withNotes({ ...attempt, text: second.text || first.text }, `[Escalated, since ${failure}.${where}]`);
};

/** Outside a worktree of its own, the first attempt's changes stay, and the stronger model must know. */
function withEarlierChanges(text: string, first: Attempt, sharesWorktree = false): string {
  const changes = describeChanges(first);
  if (changes.length === 0 && !(sharesWorktree && first.hasChangedFiles)) return text;
  const why = oneLine(first.error?.message ?? "", 600);
  return [
    text,
    "",
    `An earlier attempt at this task failed: ${why}`,
    "Its changes are still in place.",
    ...changes,
  ].join("\n");
}
