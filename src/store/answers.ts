/** What is kept of a run for a week: an answer too long for the parent, the long answers of a chain's steps, and a diff. */
import { rmSync } from "node:fs";
import { basename } from "node:path";
import { statePath } from "../core/paths.ts";
import { isOlder, listFolder, writePrivate } from "./files.ts";

const KEEP_DAYS = 7;

export function answerFile(run: string, step?: number): string {
  return statePath("answers", `${basename(run)}${step ? `-${step}` : ""}.md`);
}

export function diffFile(run: string): string {
  return statePath("answers", `${basename(run)}.diff`);
}

/** Writes one of these files, and returns its path. */
export function keepForAWeek(file: string, text: string): string {
  pruneAnswers();
  return writePrivate(file, text);
}

export function pruneAnswers(): number {
  const files = listFolder(statePath("answers"), /^[0-9a-f]{8}((-\d+)?\.md|\.diff)$/);
  const old = files.filter((file) => isOlder(file, KEEP_DAYS));
  for (const file of old) rmSync(file, { force: true });
  return old.length;
}
