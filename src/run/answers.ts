/** The files that hold answers too long for the parent. */
import { rmSync } from "node:fs";
import { basename } from "node:path";
import { statePath } from "../paths.ts";
import { isOlder, listFolder, writePrivate } from "../stored.ts";
import { reply } from "./reply.ts";
import type { Outcome } from "./run.ts";

const KEEP_DAYS = 7;
/** The estimate of tokens can be this much too low, and the cap is a promise. */
const ESTIMATE_MARGIN = 0.8;

export function answerFile(run: string): string {
  return statePath("answers", `${basename(run)}.md`);
}

/** The reply within `cap` tokens. What is cut from it is kept in the run's file. */
export function fittedReply(outcome: Outcome, cap: number): string {
  return reply(outcome, cap * ESTIMATE_MARGIN, (text) => {
    pruneAnswers();
    return writePrivate(answerFile(outcome.run), text);
  });
}

export function pruneAnswers(): number {
  const old = listFolder(statePath("answers"), /^[0-9a-f]{8}\.md$/).filter((file) => isOlder(file, KEEP_DAYS));
  for (const file of old) rmSync(file, { force: true });
  return old.length;
}
