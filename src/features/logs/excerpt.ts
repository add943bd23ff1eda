/** The part of a command's log that a model needs: the first failures, and the summary at the end. */

import { randomBytes } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writePrivate } from "../../kernel/files.ts";
import { clip, printable } from "../../kernel/text/printable.ts";

export const MAX_CHARACTERS = 2400;
const MAX_LINE_LENGTH = 300;
const LAST_LINES = 8;
const LINES_AFTER_FAILURE = 8;
const FAILURE =
  /\b(fail(s|ed|ure)?|\w*(error|exception)|panic(ked)?|not ok|traceback|expected)\b|[✖✗✕●]|^E {3}|^\s*\d+\) /i;
export const SUCCESS = /^\s*([✔✓]|ok\b|pass)|\b(passed|ok)\s*(\[.*\])?$/i;
/** Stack frames in the runtime or in a library. */
const FOREIGN_FRAME = /^\s+at .*(node:|node_modules)/;

/** With `file`, the whole of a log that is cut is saved there, and the excerpt says so. */
export function shortenLog(output: string, file?: string): string {
  const excerpt = usefulOutput(output);
  if (!file || output.length < MAX_CHARACTERS) return excerpt;
  try {
    return `${excerpt}\n[The whole output is in ${writePrivate(file, output)}]`;
  } catch {
    return excerpt; // the disk is full
  }
}

/** In a child, the temporary folder is its own, and goes with it. */
export function newLogFile(): string {
  return join(tmpdir(), `output-${randomBytes(3).toString("hex")}.log`);
}

export function withoutLogFile(text: string): string {
  return text.replace(/\n\[The whole output is in .*\]$/, "");
}

export function usefulOutput(output: string): string {
  // A progress bar draws over its own line.
  const lines = printable(output.replace(/^.*\r(?!\n)/gm, ""))
    .split("\n")
    .filter((line) => line.trim() && !FOREIGN_FRAME.test(line))
    .map((line) => clip(line.trimEnd(), MAX_LINE_LENGTH));
  if (lines.join("\n").length < MAX_CHARACTERS) return lines.join("\n");
  const numbers = [...lines.keys()];
  const isSuccess = (at: number): boolean => SUCCESS.test(lines[at] ?? "");
  const failures = numbers.filter((at) => FAILURE.test(lines[at] ?? "") && !isSuccess(at) && !headsAPass(lines, at));
  const aroundFailures = failures
    .flatMap((at) => numbers.slice(Math.max(0, at - 1), at + LINES_AFTER_FAILURE))
    .filter((at) => !isSuccess(at));

  const kept = new Set<number>();
  let room = MAX_CHARACTERS;
  for (const at of new Set([
    ...numbers.slice(-2),
    ...aroundFailures.slice(0, 20),
    ...numbers.slice(-LAST_LINES),
    ...aroundFailures,
    ...numbers.slice(numbers.findLastIndex(isSuccess) + 1).reverse(),
  ])) {
    room -= (lines[at]?.length ?? 0) + 1;
    if (room < 0) break;
    kept.add(at);
  }
  return numbers
    .flatMap((at) => (kept.has(at) ? (lines[at] ?? "") : at === 0 || kept.has(at - 1) ? "…" : []))
    .join("\n");
}

/** Whether a test that passed is indented under this line. Then it names a group, such as "error handling". */
function headsAPass(lines: string[], at: number): boolean {
  const depth = lines[at]?.search(/\S/) ?? 0;
  const below = lines.slice(at + 1, at + LINES_AFTER_FAILURE);
  const end = below.findIndex((line) => line.search(/\S/) <= depth);
  return below.slice(0, end < 0 ? undefined : end).some((line) => SUCCESS.test(line));
}
