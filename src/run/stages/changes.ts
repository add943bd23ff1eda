/** Finds out which files a child changes: in the user's tree, or in a worktree, whose patch lists them. */
import { randomUUID } from "node:crypto";
import { relative } from "node:path";
import { mutex } from "../../core/concurrency.ts";
import { isWithin, realPath } from "../../core/paths.ts";
import type { Changed } from "../../core/protocol.ts";
import { canWrite } from "../../core/tools.ts";
import { toolPath } from "../../host/tool-path.ts";
import { watchChanges } from "../../isolation/changes.ts";
import { diffTrees, type Place, patchOf } from "../../isolation/trees.ts";
import { changedCopies, diskTime } from "../../isolation/worktree/copies.ts";
import { locate } from "../../isolation/worktree/create.ts";
import { hasCacheName, isCache, listUnpatchable } from "../../isolation/worktree/leftovers.ts";
import { snapshotOf } from "../../isolation/worktree/snapshots.ts";
import type { Attempt } from "../../process/verdict.ts";
import { saveWorktree, type Worktree } from "../../store/worktrees.ts";
import { listOf } from "../../text/printable.ts";
import { withNotes } from "../attempts.ts";
import { remoteShellOf } from "../replaced-tools.ts";
import { type ChildTask, FIRST_STEP, type Next, type Scope, type Stage } from "../scope.ts";

export const listChanges: Stage<ChildTask> = async (task, scope, next) => {
  const { role, worktree } = task;
  if (!canWrite(role.tools) && !role.check) return next(task);
  return worktree ? watchWorktree(task, worktree, scope, next) : watchUsersTree(task, scope, next);
};

/** Runs the child, while it and the user may look at its changes. The looks share one git index, so they take turns. */
async function whileLooking(
  task: ChildTask,
  { report }: Scope,
  next: Next<ChildTask>,
  looks: { whatHasChanged(): Promise<Changed>; diff(): Promise<string> },
): Promise<Attempt> {
  const key = randomUUID();
  report({ type: "changes", diff: () => mutex(key, looks.diff) });
  const attempt = await next({ ...task, whatHasChanged: () => mutex(key, looks.whatHasChanged) });
  report({ type: "changes", diff: undefined });
  return mutex(key, async () => attempt);
}

async function watchUsersTree(task: ChildTask, scope: Scope, next: Next<ChildTask>): Promise<Attempt> {
  const watch = await watchChanges(task.cwd, scope.controls.signal);
  const whatHasChanged = async (): Promise<Changed> => {
    const changes = await watch.look();
    if (typeof changes === "string") return "files";
    const folder = realPath(task.cwd);
    if (changes.paths.length === 0 && (await remoteShellOf(task, scope))) return "files";
    return kindOfChange(changes.paths.map((path) => relative(folder, path)));
  };
  const diff = async (): Promise<string> => {
    const changes = await watch.look();
    if (typeof changes === "string") return `The changes cannot be known: ${changes}`;
    return changes.diff || changes.paths.map((path) => `Changed: ${shownPath(path, task)}\n`).join("");
  };
  const attempt = await whileLooking(task, scope, next, { whatHasChanged, diff });
  const known = await editedPaths(attempt, task.cwd);
  // Without commands, the child can have changed only what it has edited. Anything else was the user.
  const found = await watch.finish(attempt.ranCommands ? undefined : known);
  const seen = typeof found === "string" ? undefined : found;

  const shown = (path: string): string => shownPath(path, task);
  const others = (seen?.paths ?? []).filter((path) => !known.includes(path)).map(shown);
  const remote =
    seen?.paths.length === 0 && (attempt.ranCommands || known.length > 0) && (await remoteShellOf(task, scope));
  // Git does not see an ignored file. It does see that an edit was taken back.
  const own = known.filter((path) => !seen || remote || seen.paths.includes(path) || !seen.covers(path)).map(shown);
  const obstacle = remote ? `${remote} runs them elsewhere` : typeof found === "string" ? found : undefined;
  const whyUnknown = attempt.ranCommands ? obstacle : undefined;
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
  scope: Scope,
  next: Next<ChildTask>,
): Promise<Attempt> {
  const whatHasChanged = await watchWork(worktree);
  if (task.role.sandbox && !worktree.wasSandboxed) saveWorktree(Object.assign(worktree, { wasSandboxed: true }));
  // A sandbox keeps commands out of the user's tree. Nothing else can.
  const watch = task.role.sandbox
    ? undefined
    : await watchChanges(task.cwd, scope.controls.signal, { isOnlooker: true });
  const diff = async (): Promise<string> => {
    const { tree, place } = await snapshotOf(worktree);
    return (await patchOf(place, worktree.start ?? worktree.base, tree)).toString();
  };
  const attempt = await whileLooking(task, scope, next, { whatHasChanged, diff });
  const outside = await watch?.finish();

  const written = (await editedPaths(attempt, locate(worktree, task.cwd))).filter((path) =>
    isWithin(path, worktree.path),
  );
  worktree.written = [
    ...new Set([...(worktree.written ?? []), ...written.map((path) => relative(worktree.path, path))]),
  ];
  worktree.notWork = [...new Set([...(worktree.notWork ?? []), ...(attempt.madeByCheck ?? [])])];

  // Only in a chain does anything depend on the answer.
  const result = { ...attempt, hasChangedFiles: task.step === FIRST_STEP || (await whatHasChanged()) !== "nothing" };
  const strays = attempt.ranCommands && typeof outside === "object" ? outside.paths : [];
  if (strays.length === 0) return result;
  const names = listOf(
    strays.map((path) => shownPath(path, task)),
    8,
  );
  return withNotes(result, `[Changed meanwhile in the user's own tree, by its commands or by someone else: ${names}]`);
}

/** Returns a way to ask what has changed in the worktree since now. */
async function watchWork(worktree: Worktree): Promise<() => Promise<Changed>> {
  const listIgnored = async (place: Place): Promise<string> =>
    (await listUnpatchable(worktree, place)).filter((name) => !isCache(worktree, name)).join("\0");
  const [before, start] = [await snapshotOf(worktree), diskTime(worktree)];
  const ignoredBefore = await listIgnored(before.place);
  return async () => {
    try {
      const { tree, place } = await snapshotOf(worktree);
      if ((await listIgnored(place)) !== ignoredBefore) return "files";
      const changed = (await diffTrees(place, before.tree, tree)).map(({ path }) => path);
      return kindOfChange(
        changed.length > 0 ? changed : (await changedCopies(worktree, start)).filter((name) => !hasCacheName(name)),
      );
    } catch {
      return "files"; // what cannot be known may be anything
    }
  };
}

function kindOfChange(names: string[]): Changed {
  if (names.length === 0) return "nothing";
  return names.every(hasCacheName) ? "caches" : "files";
}

async function editedPaths({ edited = [] }: Attempt, cwd: string): Promise<string[]> {
  const paths = await Promise.allSettled(edited.map(({ tool, path }) => toolPath(tool, path, cwd).then(realPath)));
  // If a later command has made a path impossible, the file is gone.
  return paths.flatMap((path) => (path.status === "fulfilled" ? path.value : []));
}

function shownPath(path: string, { base }: ChildTask): string {
  return isWithin(path, realPath(base)) ? relative(realPath(base), path) : path;
}
