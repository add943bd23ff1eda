/** What the user does with a worktree's work: lands it in the user's own tree, or clears it away. */
import { existsSync, rmSync } from "node:fs";
import { mutex } from "../core/concurrency.ts";
import { messageOf } from "../core/errors.ts";
import {
  damagedWorktrees,
  forgetWorktree,
  idleWorktrees,
  idOf,
  saveWorktree,
  type Worktree,
} from "../store/worktrees.ts";
import { listOf } from "../text/printable.ts";
import { git, gitList } from "./git.ts";
import { findDifferences, privateGit, writeTree } from "./snapshot.ts";
import { inspect, removeWorktree } from "./worktree-work.ts";

/** Merges three ways, into the user's files only. Throws if nothing could be applied. */
export function applyWorktree(worktree: Worktree): Promise<{ report: string; isComplete: boolean }> {
  return mutex(`apply ${worktree.repository}`, async () => {
    const { path } = worktree;
    const discard = `/subagents discard ${idOf(worktree)}`;
    if (worktree.isApplied)
      throw new Error(`This work is applied already. To remove what is left of it, use ${discard}.`);
    const { stat, unpatched } = existsSync(path) ? await inspect(worktree) : { stat: "its patch", unpatched: [] };
    if (!stat) throw new Error(`No file has changed in ${path}. To remove it, use ${discard}.`);
    const conflicts = await mergePatch(worktree);
    saveWorktree({ ...worktree, isApplied: true });

    if (conflicts.length === 0 && unpatched.length === 0) {
      const stays = await removeWorktree(worktree).catch((error) => `\nThe worktree stays: ${messageOf(error)}`);
      return { report: `Applied:\n${stat}${stays ?? ""}`, isComplete: true };
    }
    const lines = [
      conflicts.length > 0
        ? `Applied, with conflicts in ${listOf(conflicts, 20)}. Resolve their markers.`
        : `Applied:\n${stat}`,
      ...(unpatched.length > 0 ? [`Not applied: ${unpatched.join("; ")}.`] : []),
      `The worktree stays at ${path}. When you no longer need it, use ${discard}.`,
    ];
    return { report: lines.join("\n"), isComplete: false };
  });
}

/** Returns the paths that have conflicts. */
async function mergePatch({ path, repository }: Worktree): Promise<string[]> {
  // `git apply --3way` merges with the index, so it gets one that matches the user's files. The patch's base is in `<path>.git`.
  const own = await privateGit(repository, `${path}.git`);
  const scratch = await privateGit(repository, `${path}.git/landing`);
  const options = { ...own, env: { ...own.env, GIT_INDEX_FILE: scratch.env?.GIT_INDEX_FILE ?? "" } };
  try {
    await writeTree(repository, (await findDifferences(repository, options)).paths, options);
    await git(repository, ["update-index", "-q", "--refresh"], options).catch(() => {}); // it fails if a submodule has moved
    const failure = await git(repository, ["apply", "--3way", "--whitespace=nowarn", `${path}.patch`], options).then(
      () => undefined,
      messageOf,
    );
    const unmerged = await gitList(repository, ["ls-files", "-z", "--unmerged"], options);
    if (failure && unmerged.length === 0)
      throw new Error(`Nothing was applied, and the worktree stays at ${path}: ${failure}`);
    return [...new Set(unmerged.map((line) => line.slice(line.indexOf("\t") + 1)))];
  } finally {
    rmSync(`${path}.git/landing`, { recursive: true, force: true });
  }
}

/** Removes the worktrees that a killed Pi left unchanged, and lists the others. */
export async function pruneWorktrees(): Promise<{ removed: number; kept: string[] }> {
  const kept = damagedWorktrees();
  let removed = 0;
  for (const worktree of idleWorktrees()) {
    const { path } = worktree;
    if (!existsSync(path)) {
      // A patch that the user has not applied here stays until the user removes it.
      if (worktree.isApplied || !existsSync(`${path}.patch`)) forgetWorktree(path);
      continue;
    }
    try {
      const { stat, unpatched } = await inspect(worktree);
      if (stat || unpatched.length > 0 || existsSync(`${path}.patch`) || existsSync(`${path}.first.patch`))
        throw new Error("it holds work");
      await removeWorktree(worktree);
      removed++;
    } catch {
      kept.push(path);
    }
  }
  return { removed, kept };
}
