/** How git is run on a worktree: never through its `.git` file, which the child may have changed. */
import { existsSync } from "node:fs";
import type { WorktreeFacts } from "../../core/protocol.ts";
import { type GitOptions, git } from "../git.ts";
import { privateGit } from "../snapshot.ts";
import type { Place } from "../trees.ts";

/** With the child's own HEAD and index. Undefined if they are gone, as when the project was cloned anew. */
export function childsGit({ gitDir, path }: WorktreeFacts): GitOptions | undefined {
  return existsSync(gitDir) ? { env: { GIT_DIR: gitDir, GIT_WORK_TREE: path } } : undefined;
}

/** With the index and the objects in `<path>.git`, which the child does not use. */
export async function sidePlace(worktree: WorktreeFacts, signal?: AbortSignal): Promise<Place> {
  const { path, repository } = worktree;
  if (!existsSync(path)) throw new Error(`${path} is gone`);
  const { env } = childsGit(worktree) ?? {
    env: { GIT_DIR: await git(repository, ["rev-parse", "--absolute-git-dir"]), GIT_WORK_TREE: path },
  };
  return { root: path, options: await privateGit(path, `${path}.git`, { env, signal }) };
}
