// Scores answers. It shares no code with the product's own check of citations, so that it can catch that one out.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { extname, isAbsolute, join, relative } from "node:path";

export interface Outcome {
  text: string;
  /** The code, if the run failed. */
  error?: string;
  seconds: number;
  parentTokens?: number;
}

export interface Result extends Outcome {
  /** The place of the right file among those that the answer names, from 1. 0 if it is not there, or the run failed. */
  place: number;
  /** Each `path:line` that does not exist, and has no note. */
  falseCitations: string[];
}

const CITED =
  /(?<![\w$:/.-])(\/?[\w$.@-]+(?:\/[\w$.@-]+)*\.[a-z]+)\b(?:[`*]*(?::|,? (?:at |on |\()?lines? )(\d+)[-\d]*)?/g;

export function score(outcome: Outcome, rightFile: string, root: string): Result {
  if (outcome.error) return { ...outcome, place: 0, falseCitations: [] };
  const named = new Set<string>();
  const falseCitations = new Set<string>();
  const [answer, ...notes] = outcome.text.split(/\n\[(?=[^\n]*(?: is not a file| could be | has \d+ lines))/);
  for (const [, typed, line] of answer.matchAll(CITED)) {
    const mark = notes.find((note) => note.split(" ")[0].endsWith(typed));
    if (!typed.includes("/") && !line && extname(typed) !== extname(rightFile)) continue; // such as `os.path`
    const path = realFile(typed, root);
    // A mistyped path counts as the one that its note gives.
    named.add(path ?? /(?:saw|There is) (\S+)\.\]/.exec(mark ?? "")?.[1] ?? typed);
    const hasLine = () => !line || Number(line) <= readFileSync(join(root, path), "utf8").trimEnd().split("\n").length;
    if (line && !mark && !(path && hasLine())) falseCitations.add(`${typed}:${line}`);
  }
  return { ...outcome, place: [...named].indexOf(rightFile) + 1, falseCitations: [...falseCitations] };
}

function filesNamed(name: string, root: string): string[] {
  return readdirSync(root, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(`/${name}`));
}

/** A file's name alone counts if only one file has it. */
function realFile(typed: string, root: string): string | undefined {
  const path = isAbsolute(typed) ? typed : join(root, typed);
  if (existsSync(path) && statSync(path).isFile()) return relative(root, path);
  const found = typed.includes("/") ? [] : filesNamed(typed, root);
  return found.length === 1 ? found[0] : undefined;
}

export type Summary = Record<string, string | number>;

/** NaN if there are no values. */
export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

export function countErrors(outcomes: Outcome[]): string {
  const codes = outcomes.flatMap(({ error }) => error ?? []);
  return [...Map.groupBy(codes, String)].map(([code, { length }]) => `${length} ${code}`).join(", ") || "none";
}

export function summarize(results: Result[]): Summary {
  const share = (test: (result: Result) => boolean): string => {
    const count = results.filter(test).length;
    return `${count} (${Math.round((100 * count) / results.length)}%)`;
  };
  return {
    Questions: results.length,
    "Right first": share(({ place }) => place === 1),
    "Right within three": share(({ place }) => place >= 1 && place <= 3),
    "Right within five": share(({ place }) => place >= 1 && place <= 5),
    "Citations that don't exist, unmarked": results.flatMap(({ falseCitations }) => falseCitations).length,
    Errors: countErrors(results),
    "Median seconds": median(results.map(({ seconds }) => seconds)).toFixed(1),
    "Median tokens in the parent":
      Math.round(median(results.flatMap(({ parentTokens }) => parentTokens ?? []))) || "none",
  };
}
