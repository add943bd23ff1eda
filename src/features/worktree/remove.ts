/** Removes a worktree, whatever state it or its repository is in. */
import { rm } from "node:fs/promises";
import { isLinkedWorktree, unregister } from "./migrate.ts";
import { forgetWorktree, saveWorktree, type Worktree } from "./store.ts";

export async function removeWorktree(worktree: Worktree): Promise<void> {
  const { path } = worktree;
  try {
    // If this is interrupted, the missing files must not look like the child's work.
    saveWorktree({ ...worktree, isUnready: true });
  } catch {
    await rm(`${path}.json`, { force: true }); // the disk is full
  }
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
  if (isLinkedWorktree(worktree)) await unregister(worktree);
  forgetWorktree(path);
}
