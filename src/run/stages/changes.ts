/** Finds out which files a child changes: in the user's tree, or in a worktree, whose patch lists them. */
import { relative } from "node:path";
import { isWithin, realPath, toolPath } from "../../core/paths.ts";
import { canWrite } from "../../core/tools.ts";
import { watchChanges } from "../../isolation/changes.ts";
import { locate } from "../../isolation/worktree/create.ts";
import { snapshotOf } from "../../isolation/worktree/work.ts";
import type { Attempt } from "../../process/verdict.ts";
import type { Worktree } from "../../store/worktrees.ts";
import { listOf } from "../../text/printable.ts";
import { withNotes } from "../attempts.ts";
import { type ChildTask, FIRST_STEP, type Next, type Stage } from "../scope.ts";

export const listChanges: Stage<ChildTask> = async (task, { controls: { signal } }, next) => {
  const { role, worktree } = task;
  if (!canWrite(role.tools) && !role.check) return next(task);
  return worktree ? watchWorktree(task, worktree, signal, next) : watchUsersTree(task, signal, next);
};

async function watchUsersTree(task: ChildTask, signal: AbortSignal, next: Next<ChildTask>): Promise<Attempt> {
  const watch = await watchChanges(task.cwd, signal);
  const attempt = await next(task);
  const known = editedPaths(attempt, task.cwd);
  // Without commands, the child can have changed only what it has edited. Anything else was the user.
  const found = await watch.finish(attempt.ranCommands ? undefined : known);
  const seen = typeof found === "string" ? undefined : found;

  const shown = (path: string): string => shownPath(path, task);
  const others = (seen?.paths ?? []).filter((path) => !known.includes(path)).map(shown);
  // Git does not see an ignored file. It does see that an edit was taken back.
  const own = known.filter((path) => !seen || seen.paths.includes(path) || !seen.covers(path)).map(shown);
  const whyUnknown = typeof found === "string" && attempt.ranCommands ? found : undefined;
  return {
    ...attempt,
    changed: [...new Set(watch.isShared ? own : [...own, ...others])],
    mayHaveChanged: watch.isShared ? others : [],
    losses: Object.fromEntries(Object.entries(seen?.losses ?? {}).map(([path, loss]) => [shown(path), loss])),
    whyUnknown,
    hasChangedFiles: own.length + others.length > 0 || whyUnknown !== undefined,
    diff: seen?.diff ?? "",
  };
}

async function watchWorktree(
  task: ChildTask,
  worktree: Worktree,
  signal: AbortSignal,
  next: Next<ChildTask>,
): Promise<Attempt> {
  // Only a step of a chain can undo what an earlier check has proved.
  const treeNow = async (): Promise<string | undefined> =>
    task.step === FIRST_STEP ? undefined : (await snapshotOf(worktree).catch(() => undefined))?.tree;
  const before = await treeNow();
  // A sandbox keeps commands out of the user's tree. Nothing else can.
  const watch = task.role.sandbox ? undefined : await watchChanges(task.cwd, signal, { isOnlooker: true });
  const attempt = await next(task);
  const outside = await watch?.finish();

  const written = editedPaths(attempt, locate(worktree, task.cwd)).filter((path) => isWithin(path, worktree.path));
  worktree.written = [
    ...new Set([...(worktree.written ?? []), ...written.map((path) => relative(worktree.path, path))]),
  ];
  worktree.notWork = [...new Set([...(worktree.notWork ?? []), ...(attempt.madeByCheck ?? [])])];

  const result = { ...attempt, hasChangedFiles: !before || before !== (await treeNow()) };
  const strays = attempt.ranCommands && typeof outside === "object" ? outside.paths : [];
  if (strays.length === 0) return result;
  const names = listOf(
    strays.map((path) => shownPath(path, task)),
    8,
  );
  return withNotes(result, `[Changed meanwhile in the user's own tree, by its commands or by someone else: ${names}]`);
}

function editedPaths({ edited = [] }: Attempt, cwd: string): string[] {
  return edited.flatMap((path) => {
    try {
      return toolPath(path, cwd);
    } catch {
      return []; // a later command has made the path impossible, so the file is gone
    }
  });
}

function shownPath(path: string, { base }: ChildTask): string {
  return isWithin(path, realPath(base)) ? relative(realPath(base), path) : path;
}
