/** The answers of the runs that a text mentions, in the form in which a child reads them. */
import { existsSync, readFileSync } from "node:fs";
import { RunError } from "../../kernel/errors.ts";
import { answerFile } from "../../kernel/paths.ts";
import type { Session } from "../../kernel/session/open.ts";
import { listOf } from "../../kernel/text/printable.ts";
import { nameOfRun, referencesIn } from "../records/names.ts";
import { readRecord } from "../records/store.ts";

export function mentionedAnswers(text: string, { setups, host }: Session): string[] {
  const references = referencesIn(text, { cwd: setups.current.cwd, sessionManager: host.sessionManager });
  const mentions = new Map(references.filter(({ isMention }) => isMention).map(({ id, word }) => [id, word]));
  return [...mentions].map(([id, word]) => describeAnswer(id, word));
}

/** The answer of a failed run says so, or a partial plan would be taken for a whole one. */
function describeAnswer(id: string, mention: string): string {
  const name = nameOfRun(id);
  const record = readRecord(id);
  if (!record) throw new RunError("BAD_CALL", `${mention} has no answer: ${name} has not finished.`);
  const { error, changed } = record;
  const answer = existsSync(answerFile(id)) ? readFileSync(answerFile(id), "utf8").trim() : "";
  if (!answer && error && record.turns === 0) {
    throw new RunError("BAD_CALL", `${mention} has no answer: ${name} ended with ${error.code}. Name another run.`);
  }
  const lines = [
    error && `It ended with ${error.code}: ${error.message}`,
    answer,
    changed && `Changed: ${listOf(changed, 20)}`,
  ];
  return [`<answer of="${mention}" run="${name}">`, ...lines.filter(Boolean), "</answer>"].join("\n");
}
