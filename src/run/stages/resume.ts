/**
 * Notes in the history how each child ends. A follow-up goes through the same steps again: a finished step gives its
 * answer at once, and the step where the run ended goes on in its conversation.
 */
import { existsSync, rmSync } from "node:fs";
import { RunError } from "../../core/errors.ts";
import type { ThinkingLevel } from "../../core/schema.ts";
import { locate } from "../../isolation/worktree/create.ts";
import { NO_ATTEMPT } from "../../process/verdict.ts";
import { conversationFile } from "../../store/conversations.ts";
import { type StepHistory, stepConversationFile } from "../../store/histories.ts";
import type { FollowUp, Scope, Stage, Task } from "../scope.ts";
import { withChoices } from "./options.ts";

const MORE_TURNS = "You have more turns now, and may call tools again.";

export const resumable: Stage = async (task, scope, next) => {
  const { role, history, followUp, step, worktree } = task;
  const earlier = history.steps[step];
  if (earlier && earlier.role !== role.name) {
    throw new RunError("BAD_CALL", "the chain's steps have changed since that run. Start a new one.");
  }
  const isAskedAgain = task.isLastStep && history.isComplete;
  if (earlier?.answer !== undefined && !isAskedAgain) return { ...NO_ATTEMPT, text: earlier.answer };

  const cwd = worktree ? locate(worktree, task.cwd) : task.cwd;
  const ready =
    followUp && earlier?.conversation
      ? continued(task, earlier, followUp, cwd)
      : { ...started(task, scope), fork: role.fork ? await scope.parentConversation() : undefined };
  const attempt = await next(ready);

  const { text, error, turns, model, thinking } = attempt;
  const { conversation } = ready;
  // A new conversation has the task even if the child was stopped in its first turn.
  const hasBegun =
    turns > 0 ||
    (!earlier?.conversation &&
      role.session !== "persistent" &&
      (error?.code === "ABORTED" || error?.code === "TIMEOUT"));
  history.steps[step] = {
    ...earlier,
    role: role.name,
    cwd,
    ...(hasBegun && conversation && existsSync(conversation) && { conversation, model, thinking }),
    answer: error ? undefined : text,
    error: error?.code,
  };
  return attempt;
};

function started(task: Task, { host, takeOver }: Scope): Task {
  const { role, history, followUp, step, cwd } = task;
  if (takeOver) throw new RunError("ABORTED", "it has no conversation to take over yet. A follow-up starts it.");
  const text = followUp ? `${task.text}\n\nAdded later: ${followUp.message}` : task.text;
  if (role.session === "persistent") {
    return { ...task, text, conversation: conversationFile(host.session, role.name, cwd) };
  }
  const conversation = stepConversationFile(history, step);
  if (existsSync(conversation)) rmSync(conversation); // a Pi was killed before it could note this one in the history
  return { ...task, text, conversation };
}

function continued(task: Task, earlier: StepHistory, { message, choices }: FollowUp, cwd: string): Task {
  const { conversation = "", model, thinking, error } = earlier;
  if (!existsSync(conversation)) {
    throw new RunError("BAD_CALL", "that run's conversation is gone. Start a new run, with the whole task.");
  }
  // The conversation's paths are relative to the directory where it began.
  if (cwd !== earlier.cwd) {
    const fix = "For another `cwd` or a `worktree`, start a new run.";
    throw new RunError("BAD_CALL", `a follow-up works where its run did, in ${earlier.cwd}. ${fix}`);
  }
  const asBefore = { model: model ? [model] : undefined, thinking: thinking as ThinkingLevel | undefined };
  return {
    ...task,
    role: withChoices(withChoices(task.role, asBefore), choices),
    text: [error === "TURN_LIMIT" && MORE_TURNS, task.worktreeNews, message].filter(Boolean).join("\n\n"),
    conversation,
    isUnfinished: error !== undefined,
  };
}
