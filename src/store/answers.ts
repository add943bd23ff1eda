/** The files that hold answers too long for the parent. */
import { rmSync } from "node:fs";
import { basename } from "node:path";
import { statePath } from "../core/paths.ts";
import { isOlder, listFolder, writePrivate } from "./files.ts";

const KEEP_DAYS = 7;

export function answerFile(run: string): string {
  return statePath("answers", `${basename(run)}.md`);
}

/** Returns the file's path. */
export function keepAnswer(run: string, text: string): string {
  pruneAnswers();
  return writePrivate(answerFile(run), text);
}

export function pruneAnswers(): number {
  const old = listFolder(statePath("answers"), /^[0-9a-f]{8}\.md$/).filter((file) => isOlder(file, KEEP_DAYS));
  for (const file of old) rmSync(file, { force: true });
  return old.length;
}
