// Keeps each result as it arrives, so that a stopped run can go on.
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT, TOOLS } from "../programs.mjs";

export interface Results<Result> {
  file: string;
  get(question: object): Result | undefined;
  add(question: object, result: Result): void;
}

const digest = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);

/** Results are kept for one set-up and one state of the product, so that a resumed run never mixes two. */
export function openResults<Result>(setup: object, isFresh: boolean): Results<Result> {
  const product = ["src", "agents"]
    .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"));
  const file = join(TOOLS, "eval", `${digest([setup, product.sort()])}.jsonl`);
  mkdirSync(dirname(file), { recursive: true });
  if (isFresh) rmSync(file, { force: true });

  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
  // A run that was killed can leave half a line.
  const saved = lines.filter((line) => line.endsWith('"whole":true}')).map((line) => JSON.parse(line));
  const results = new Map<string, Result>(saved.map((result) => [result.key, result]));
  return {
    file,
    get: (question) => results.get(digest(question)),
    add(question, result) {
      results.set(digest(question), result);
      appendFileSync(file, `\n${JSON.stringify({ key: digest(question), question, ...result, whole: true })}`);
    },
  };
}
