/** Removes a worktree, whatever state it or its repository is in. */
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { mutex } from "../../core/concurrency.ts";
import { forgetWorktree, saveWorktree, type Worktree } from "../../store/worktrees.ts";
import { git } from "../git.ts";

/** One at a time, since a `git worktree` command fails if it meets the half-written entry of another. */
export function gitWorktree(repository: string, ...args: string[]): Promise<string> {
  return mutex("git worktree", () => git(repository, ["worktree", ...args]));
}

/** After `git worktree lock`, only a discard removes it. */
export function isLockedByUser({ gitDir, isUnready }: Worktree): boolean {
  return !isUnready && existsSync(join(gitDir, "locked"));
}

export async function removeWorktree(worktree: Worktree): Promise<void> {
  const { path, repository } = worktree;
  try {
    // If this is interrupted, the missing files must not look like the child's work.
    saveWorktree({ ...worktree, isUnready: true });
  } catch {
    await rm(`${path}.json`, { force: true }); // the disk is full
  }
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
  // A repository that was cloned anew has never heard of it.
  await gitWorktree(repository, "remove", "--force", "--force", path).catch(() => {});
  forgetWorktree(path);
}
