/** The files that hold answers too long for the parent. */
import { basename } from "node:path";
import { statePath } from "../paths.ts";
import { pruneFiles, writePrivate } from "./private-files.ts";

const KEEP_DAYS = 7;

export function answerFile(run: string): string {
  return statePath("answers", `${basename(run)}.md`);
}

export function keepAnswer(run: string, text: string): string {
  pruneAnswers();
  return writePrivate(answerFile(run), text);
}

export function pruneAnswers(): number {
  return pruneFiles(statePath("answers"), /^[0-9a-f]{8}\.md$/, KEEP_DAYS);
}
