/** How a child ended → its answer, or why there is none. Pi's JSON mode always exits 0, so the last message decides. */
import type { Api, Model } from "@earendil-works/pi-ai";
import { type ErrorData, RunError, toErrorData } from "../core/errors.ts";
import { isNativeOllama, NO_TOOLS, pullHint } from "../core/native-ollama.ts";
import type { Losses } from "../text/changed-files.ts";
import { oneLine, printable } from "../text/printable.ts";
import {
  httpStatusIn,
  isModelMissing,
  isRepeatLimit,
  isSharedContextFull,
  whyUnreachable,
} from "../text/server-errors.ts";
import { type LastMessage, partialAnswer } from "./progress.ts";
import type { Ending } from "./supervise.ts";

/** A role's `check`, as it last ran. */
export interface Check {
  command: string;
  /** Where it ran, if not in the parent's directory. */
  folder?: string;
  hasPassed: boolean;
  /** Why a pass proves nothing about the finished work. */
  doubt?: string;
}

/** The result of a child, and of each stage around it. It is returned, never thrown. */
export interface Attempt {
  /** The whole answer or, with `error`, what the child had written. */
  text: string;
  error?: ErrorData;
  /** Without an error, `text` then fits the role's `output`. */
  isJson?: boolean;
  turns: number;
  /** The model that the last child ran on. */
  model?: string;
  thinking?: string;
  /** Lines for the end of the reply. */
  notes: string[];
  /** The paths that the last child gave to `edit` and `write`, and whether it ran anything else that can write. */
  edited?: { tool: string; path: string }[];
  ranCommands?: boolean;
  checks: Check[];
  /** Other children had filled the context that the server's slots share. They take turns from now on. */
  wasCrowdedOut?: boolean;
  /** The ignored paths that the last child's check has made in its worktree. */
  madeByCheck?: string[];
  /** Whether a file has, or may have, changed where the next step will work. */
  hasChangedFiles?: boolean;
  /** In the user's own tree: the files that the run has changed, and those that another writer may have. */
  changed: string[];
  mayHaveChanged: string[];
  losses: Losses;
  /** Set if it ran commands, and what they changed cannot be known. */
  whyUnknown?: string;
  diff: string;
  /** The ids of the worktrees in which work is waiting. */
  worktrees: string[];
}

export const NO_ATTEMPT: Attempt = {
  text: "",
  turns: 0,
  notes: [],
  checks: [],
  losses: {},
  changed: [],
  mayHaveChanged: [],
  diff: "",
  worktrees: [],
};

/** What the child ran on, and with. */
export interface Circumstances {
  model: Model<Api>;
  isOnOllama: boolean;
  /** How to give a model a larger context on its server. */
  contextAdvice: string;
  checkFolder?: string;
}

export function verdict(ending: Ending, circumstances: Circumstances): Attempt {
  const { progress } = ending;
  const { turns, edits, ranCommands, check, isTextCut } = progress;
  // A failure in the turn after a guess's reminder does not take away the answer from before it.
  const answer = ending.stopped?.code === "ABORTED" ? undefined : progress.answer;
  const hasPassed = check?.state === "passed" && answer !== undefined;
  const checks = check
    ? [{ command: check.command, folder: circumstances.checkFolder, hasPassed, doubt: check.doubt }]
    : [];
  const attempt = { ...NO_ATTEMPT, turns, edited: Object.values(edits), ranCommands, checks, madeByCheck: check?.made };
  const notes = [...progress.notes];
  if (answer) return { ...attempt, text: answer.text, notes: [...answer.notes, ...notes] };
  if (isTextCut) notes.push("[The partial answer lacks some of what the child wrote, which was too long to keep.]");
  return { ...attempt, text: partialAnswer(progress), error: toErrorData(whyNoAnswer(ending, circumstances)), notes };
}

function whyNoAnswer(ending: Ending, circumstances: Circumstances): RunError {
  const { last, error, isSettled } = ending.progress;
  if (ending.stopped) return ending.stopped;
  if (error) return new RunError(error.code, error.message);
  if (!isSettled && !ending.gaveUp) return crashError(ending, circumstances.model);
  if (!last) return new RunError("NO_ANSWER", "it ended without a message of at most 32 MB. Run it again.");
  if (last.stopReason === "error" || last.stopReason === "aborted") return serverError(last, circumstances);
  if (last.stopReason === "length") {
    const fix = "Ask for less, lower `thinking`, or raise the model's `maxTokens` or context size.";
    return new RunError("ANSWER_CUT", `the answer hit the output limit. ${fix}`);
  }
  const why = last.hasCall ? "a tool ended the run before it answered" : "its answer was lost on the way";
  return new RunError("NO_ANSWER", `${why}. Check the role's tools and extensions.`);
}

function crashError({ how, stderr }: Ending, model: Model<Api>): RunError {
  if (/No API key found|Authentication failed for/.test(stderr)) {
    return new RunError("AUTH_FAILED", `the child has no credentials for it. Run /login ${model.provider}.`);
  }
  const end = printable(stderr).trim().slice(-1000).toWellFormed();
  const detail = end ? `Its stderr ends: ${end}` : "It printed nothing. Check its `extensions`, and free memory.";
  return new RunError("CHILD_CRASHED", `the child ${how} before it answered. ${detail}`);
}

function serverError(
  { error, isOverflow }: LastMessage,
  { model, isOnOllama, contextAdvice }: Circumstances,
): RunError {
  const words = oneLine(error, 600).replace(/\.$/, "") || "the request failed";
  // With a status, it is the server's disk.
  if (/ENOSPC|EDQUOT/.test(error) && !httpStatusIn(error)) {
    return new RunError("CHILD_CRASHED", `this machine's disk is full: ${words}. Free some space, then try again.`);
  }
  if (isRepeatLimit(error)) {
    const fix = "Run it again, raise `temperature`, or use a stronger model.";
    return new RunError("LOOP", `the server cut it off for repeating itself. ${fix}`);
  }
  const cause = whyUnreachable(error);
  if (cause) {
    const isOllama = isOnOllama || /ollama/i.test(model.provider);
    const fix = isOllama ? "Start it with `ollama serve`." : "Start the server, or correct its `baseUrl`.";
    return new RunError("SERVER_UNREACHABLE", `${cause} ${URL.parse(model.baseUrl)?.origin ?? model.baseUrl}. ${fix}`);
  }
  if (isSharedContextFull(error)) {
    const fix = `Set \`servers.${model.provider}.slots\` to 1, or ${contextAdvice}.`;
    return new RunError("CONTEXT_OVERFLOW", `the context that the server's slots share ran out. ${fix}`);
  }
  if (/does not support tools/.test(error)) return new RunError("ROLE_INVALID", NO_TOOLS);
  if (isOverflow) {
    const fix = isNativeOllama(model) ? "raise `ollama.contextWindow`" : contextAdvice;
    return new RunError(
      "CONTEXT_OVERFLOW",
      `the work outgrew the model's context: ${words}. Narrow the task, or ${fix}.`,
    );
  }
  if (/^40[13]$/.test(httpStatusIn(error) ?? "") || /(invalid|incorrect|no) api.?key|unauthori[sz]ed/i.test(error)) {
    const fix = `Check the key, or run /login ${model.provider}.`;
    return new RunError("AUTH_FAILED", `the credentials were refused: ${words}. ${fix}`);
  }
  if (isModelMissing(error)) {
    const fix = isOnOllama ? `. ${pullHint(model.id)}` : `: ${words}. Install it there, or correct its id.`;
    return new RunError("MODEL_NOT_FOUND", `the server doesn't have it${fix}`);
  }
  return new RunError("PROVIDER_ERROR", `the server said: ${words}. Check its log, then try again.`);
}
