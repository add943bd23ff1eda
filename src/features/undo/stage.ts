/** Saves a child's changes to the user's files in the form of applied work, which the worktree feature can undo. */
import { resolve } from "node:path";
import { messageOf } from "../../kernel/errors.ts";
import { projectOf, realPath, relativePath } from "../../kernel/paths.ts";
import { type Attempt, withNotes } from "../../kernel/run/attempt.ts";
import { type ChildTask, type Scope, type Stage, withConfig, withObserver } from "../../kernel/run/scope.ts";
import { oneLine } from "../../kernel/text/printable.ts";
import { hasCacheName } from "../changes/changed-files.ts";
import { changesOf } from "../changes/report.ts";
import type { RecordedChanges } from "../changes/watch.ts";
import { forgetLanding, type Landing, newLandingId, saveLanding, setState } from "../worktree/landing/store.ts";
import { Recorder, SHARED } from "./recorder.ts";

export const recordForUndo: Stage<ChildTask> = async (task, scope, next) => {
  const recorder = new Recorder(projectOf(task.cwd));
  const services = {
    beforeWrite: (path: string) => recorder.beforeWrite(path),
    setWaiting: async (isWaiting: boolean) => recorder.setWaiting(isWaiting),
  };
  // If git fails, each of those files is named as one that cannot be restored.
  const readChanges = (recorded: RecordedChanges): Promise<void> => recorder.readFromGit(recorded).catch(() => {});
  const attempt = await next(
    withObserver(withConfig({ ...task, readChanges }, { isUndoable: true }), () => ({ services })),
  );
  return save(recorder, attempt, task, scope).then(
    () => attempt,
    (error) =>
      withNotes(attempt, `[Its changes cannot be undone, since no copies could be saved: ${messageOf(error)}]`),
  );
};

async function save(recorder: Recorder, attempt: Attempt, task: ChildTask, { run }: Scope): Promise<void> {
  const { changed, mayHaveChanged, ranCommands = false } = changesOf(attempt);
  const root = projectOf(task.cwd);
  const fullPaths = (names: string[]): string[] =>
    names.filter((name) => !ranCommands || !hasCacheName(name)).map((name) => resolve(realPath(task.base), name));
  const { changes, unrecorded } = await recorder.finish(fullPaths(changed));
  for (const file of fullPaths(mayHaveChanged)) unrecorded.set(relativePath(root, file), SHARED);
  if (changes.length + unrecorded.size === 0) return;
  const owner = { run: run.id, role: run.role, task: oneLine(task.text, 200), pid: process.pid };
  const landing: Landing = {
    version: 1,
    id: newLandingId(),
    state: "saving",
    worktree: { version: 1, path: run.id, repository: root, gitDir: "", base: "", ...owner },
    inPlace: { unrecorded: Object.fromEntries(unrecorded), ranCommands },
    changes,
    work: [],
    moves: recorder.moves,
    hasConflicts: false,
  };
  try {
    await saveLanding(landing, Buffer.alloc(0));
    await setState(landing, "landed");
  } catch (error) {
    await forgetLanding(landing);
    throw error;
  }
}
