/** Records a worktree's files in its object store, whatever the child has done to its own repository. */
import { existsSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { isWithin } from "../../kernel/paths.ts";
import { type Differences, findDifferences, SNAPSHOT_CONFIG, sizeOf, writeTree } from "../changes/snapshot.ts";
import type { Place } from "../changes/trees.ts";
import { type GitOptions, gitList, inertOptions } from "../git/git.ts";
import type { WorktreeFacts } from "./index.ts";
import { createObjectStore, isObjectStore, objectStoreOf } from "./object-store.ts";
import type { Worktree } from "./store.ts";

export type Snapshot = Differences & { tree: string; place: Place };

/** With the child's own HEAD and index. Undefined if it has deleted them. */
export function childsGit({ gitDir, path }: WorktreeFacts): GitOptions | undefined {
  return existsSync(join(gitDir, "HEAD")) ? { env: { GIT_DIR: gitDir, GIT_WORK_TREE: path } } : undefined;
}

/** The worktree's files, with the index, the objects and the settings of its object store. */
export async function storePlace(worktree: WorktreeFacts, signal?: AbortSignal): Promise<Place> {
  const { path, repository, gitDir } = worktree;
  if (!existsSync(path)) throw new Error(`${path} is gone`);
  const store = objectStoreOf(worktree);
  // Earlier releases kept only an index and the new objects there.
  if (!isObjectStore(store)) await createObjectStore(repository, store, signal);
  // Git needs the index's own timestamp to notice a file that changed in the moment the index was written.
  if (!existsSync(join(store, "index")) && existsSync(join(gitDir, "index")))
    await cp(join(gitDir, "index"), join(store, "index"), { preserveTimestamps: true });
  const env = { GIT_DIR: store, GIT_WORK_TREE: path };
  return { root: path, options: await inertOptions(path, { env, config: SNAPSHOT_CONFIG, signal }) };
}

/** What was linked or copied in, and is no part of the project's own files. */
export function providedPaths({ links = [], copies = [] }: WorktreeFacts): string[] {
  return [...links, ...copies];
}

/** The tree of the worktree's files as they are now, without the provided paths. */
export async function snapshotOf(worktree: Worktree, signal?: AbortSignal): Promise<Snapshot> {
  const { path, base } = worktree;
  const place = await storePlace(worktree, signal);
  const provided = providedPaths(worktree);
  const differences = await findDifferences(path, place.options, provided);
  // An ignored file counts if the child has added it to git.
  const own = childsGit(worktree);
  const added = ["diff-index", "-z", "--cached", "--name-only", "--diff-filter=A", base];
  const staged = own ? await gitList(path, added, own).catch(() => []) : []; // it may have run `git init` anew
  const paths = [...differences.paths, ...staged.filter((name) => sizeOf(path, name) !== undefined)];
  const ofProject = paths.filter((name) => !provided.some((one) => isWithin(name, one)));
  return { ...differences, place, tree: await writeTree(path, ofProject, place.options, differences.respelled) };
}
