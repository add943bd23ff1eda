/** What is kept of a run so that it can be continued: a folder with `history.json`, and each child's conversation. */
import { existsSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { type Static, Type } from "typebox";
import { statePath } from "../core/paths.ts";
import { listFolder, readStored, writePrivate } from "./files.ts";

export const KEPT = { runs: 100, days: 7, megabytes: 200 };
export const RUN_ID = /^[0-9a-f]{8}$/;
const FILE = "history.json";

const Keys = Type.Record(Type.String(), Type.Unknown());
const StepHistory = Type.Object({
  role: Type.String(),
  /** The child's working directory. */
  cwd: Type.String(),
  ...Type.Partial(
    Type.Object({
      /** These three are there if a child has begun the work. */
      conversation: Type.String(),
      model: Type.String(),
      thinking: Type.String(),
      /** Its latest answer, or else the code of its error. */
      answer: Type.String(),
      error: Type.String(),
    }),
  ).properties,
});
const Stored = Type.Object({
  version: Type.Literal(1),
  /** The ids of the first run and of its follow-ups. */
  runs: Type.Array(Type.String(), { minItems: 1 }),
  /** The parent's directory. */
  project: Type.String(),
  agent: Type.String(),
  inline: Type.Optional(Keys),
  task: Type.String(),
  /** Those of each run, since a limit holds for every later follow-up. */
  options: Type.Array(Type.Object({ choices: Keys, limits: Keys })),
  isComplete: Type.Boolean(),
  /** These two go by a step's key, such as "0" for the role that was called, or "0-2" for the third step of that. */
  steps: Type.Record(Type.String(), StepHistory),
  worktrees: Type.Record(Type.String(), Type.Object({ id: Type.String(), hadWork: Type.Boolean() })),
});
export type StepHistory = Static<typeof StepHistory>;
export type History = Static<typeof Stored>;

const home = (): string => statePath("follow-ups");

export function historyFile({ runs: [first = ""] }: Pick<History, "runs">): string {
  return join(home(), basename(first), FILE);
}

/** Also prepares the folder above it. Pi's own folder may lie in a repository, and these files are no change to that. */
export function stepConversationFile({ runs: [first = ""] }: History, step: string): string {
  const ignore = join(home(), ".gitignore");
  if (!existsSync(ignore)) writePrivate(ignore, "*\n");
  return join(home(), basename(first), `${step}.jsonl`);
}

export function findHistory(run: string): History | undefined {
  if (!RUN_ID.test(run)) return undefined;
  for (const folder of [join(home(), run), ...listFolder(home(), RUN_ID)]) {
    const history = readStored(join(folder, FILE), Stored);
    if (history?.runs.includes(run)) return history;
  }
  return undefined;
}

export function saveHistory(history: History): void {
  writePrivate(historyFile(history), JSON.stringify(history));
}

/** `run` is the id of a first run. */
export function forgetHistory(run: string): void {
  rmSync(join(home(), basename(run)), { recursive: true, force: true });
}

/** Keeps the latest, within the limits. Returns how many it has removed. */
export function pruneHistories(): number {
  const folders = listFolder(home(), RUN_ID).map((folder) => {
    const files = [folder, ...listFolder(folder, /./)].flatMap(
      (path) => statSync(path, { throwIfNoEntry: false }) ?? [],
    );
    const usedAt = Math.max(...files.map(({ mtimeMs }) => mtimeMs));
    return { folder, usedAt, bytes: files.reduce((sum, { size }) => sum + size, 0) };
  });
  let [count, total, removed] = [0, 0, 0];
  for (const { folder, usedAt, bytes } of folders.sort((a, b) => b.usedAt - a.usedAt)) {
    const file = join(folder, FILE);
    const isOld = usedAt < Date.now() - KEPT.days * 86_400_000;
    // Its first run or a follow-up may still be going.
    if (!isOld && (!existsSync(file) || existsSync(`${file}.lock`))) continue;
    count++;
    total += bytes;
    const isSurplus = count > KEPT.runs || (count > 1 && total > KEPT.megabytes * 2 ** 20);
    if (!(isOld || isSurplus) || (existsSync(file) && !readStored(file, Stored))) continue;
    forgetHistory(folder);
    removed++;
  }
  return removed;
}
