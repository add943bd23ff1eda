/** `escalate:`. A stronger model starts where the first one did, and the first one's work is not lost to it. */
import { rmSync } from "node:fs";
import { messageOf } from "../core/errors.ts";
import { type Checkpoint, checkpoint, firstPatchOf, returnTo, setAside } from "../isolation/worktree/checkpoint.ts";
import { modelName, resolveModel } from "../models/resolve.ts";
import type { Attempt } from "../process/verdict.ts";
import { bookmark } from "../store/conversation-file.ts";
import { oneLine } from "../text/printable.ts";
import { describeChanges, followedBy, withNotes } from "./attempts.ts";
import type { Scope, Task } from "./scope.ts";

export interface Escalation {
  /** After a failed attempt: the task for the stronger model, if there is one to be had. */
  begin(first: Attempt): Promise<Task | undefined>;
  /** The result of the whole, from that of the last attempt. */
  conclude(last: Attempt): Promise<Attempt>;
}

/** Call it before the first attempt. Undefined if the role has no stronger model. */
export async function prepareEscalation(
  task: Task,
  { setup, host, controls, report }: Scope,
): Promise<Escalation | undefined> {
  const { role, conversation = "" } = task;
  const names = role.escalate ?? setup.settings.escalate ?? [];
  if (names.length === 0) return undefined;

  // In a worktree that other steps are using, their changes would be taken back too.
  const worktree = task.sharesWorktree ? undefined : task.worktree;
  const start = worktree && (await checkpoint(worktree));
  const forgetFirst = bookmark(conversation);
  const messages = [...controls.inbox];
  const stopListening = controls.onMessage((message) => messages.push(message));
  let escalated: { first: Attempt; work?: Checkpoint; rememberFirst(): void; messagesRead: number } | undefined;
  let obstacle: string | undefined;
  const notEscalated = (first: Attempt): Attempt =>
    withNotes(first, `[Not escalated to ${names.join(", ")}: ${obstacle}]`);

  return {
    async begin(first) {
      if (controls.signal.aborted) return undefined;
      const stronger = { ...role, model: names, stepThinking: undefined, isModelChosen: true };
      try {
        const { model, thinking } = await Promise.any(
          names.map((name) => resolveModel(name, stronger, setup.settings, host)),
        );
        if (modelName(model) === first.model && thinking === first.thinking) return undefined;
        const work = worktree && start && (await setAside(worktree, start));
        escalated = {
          first,
          work,
          rememberFirst: bookmark(conversation),
          messagesRead: messages.length - controls.inbox.length,
        };
      } catch (error) {
        obstacle = messageOf(error instanceof AggregateError ? error.errors[0] : error);
        return undefined;
      }
      // It sees no edits that were taken back, and gets every message.
      forgetFirst();
      controls.inbox.splice(0, controls.inbox.length, ...messages);
      report({ type: "step", label: `escalated, since ${failureOf(first)}` });
      return { ...task, role: stronger, text: withEarlierChanges(task, first) };
    },

    async conclude(last) {
      stopListening();
      if (!escalated) return obstacle ? notEscalated(last) : last;
      const { first, work } = escalated;
      const hasFailedIdly = last.error && worktree && (await checkpoint(worktree)).tree === start?.tree;
      if (hasFailedIdly && work) await returnTo(worktree, work);
      if (worktree && (hasFailedIdly || !last.error)) rmSync(firstPatchOf(worktree), { force: true });
      if (last.error && last.turns === 0 && !controls.signal.aborted) {
        escalated.rememberFirst();
        controls.inbox.splice(0, escalated.messagesRead);
        obstacle = `${last.error.code}, ${oneLine(last.error.message, 300)}`;
        return notEscalated(first);
      }
      const both = followedBy({ ...first, notes: [] }, last);
      if (!last.error) return withNotes(both, `[Answered by ${last.model}, since ${failureOf(first)}.]`);
      const where =
        hasFailedIdly && work?.tree !== start?.tree ? " The changes in the worktree are that first attempt's." : "";
      return withNotes({ ...both, text: last.text || first.text }, `[Escalated, since ${failureOf(first)}.${where}]`);
    },
  };
}

function failureOf({ model, error }: Attempt): string {
  return `${model} failed with ${error?.code}`;
}

/** Outside a worktree of its own, the first attempt's changes stay, and the stronger model must know. */
function withEarlierChanges({ text, sharesWorktree }: Task, first: Attempt): string {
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
