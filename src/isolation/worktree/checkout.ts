/** Fills a new worktree with what the user sees. */
import { rmSync } from "node:fs";
import fs from "node:fs/promises";
import { dirname, join } from "node:path";
import { isWithin } from "../../core/paths.ts";
import type { Worktree } from "../../store/worktrees.ts";
import { nameToBytes } from "../../text/file-names.ts";
import { filteredPaths, type GitOptions, git, gitList, inertOptions } from "../git.ts";
import { findDifferences, isUnreadable, privateGit, sizeOf, statsOf, writeTree } from "../snapshot.ts";
import { gitWorktree } from "./remove.ts";

/** Uncommitted files go into a commit in the user's .git up to this size in all. Larger ones are only copied. */
const MAX_COMMITTED_BYTES = 2 * 1024 * 1024;
export const UNCOMMITTED = "Uncommitted changes";
export const IDENTITY = {
  GIT_AUTHOR_NAME: "pi-subagent",
  GIT_AUTHOR_EMAIL: "",
  GIT_COMMITTER_NAME: "pi-subagent",
  GIT_COMMITTER_EMAIL: "",
};

/**
 * Checks out HEAD or, with uncommitted changes, a commit of them that is on no branch. No filter runs: a filter is a
 * program that a child may have changed. A file that has one is copied as the user has it.
 */
export async function checkOut(worktree: Worktree, signal?: AbortSignal): Promise<void> {
  const { path, repository, links = [] } = worktree;
  const scratch = `${path}.git`;
  const own = await privateGit(repository, scratch, { signal });
  // The worktree must be able to read this commit, so its objects go into the user's .git.
  const options: GitOptions = { ...own, env: { ...IDENTITY, GIT_INDEX_FILE: join(scratch, "index") } };
  const isCopied = (name: string): boolean => !links.some((link) => isWithin(name, link));
  const changed = (await findDifferences(repository, options)).paths.filter(isCopied);
  const tracked = await gitList(repository, ["ls-files", "-z"], options);
  const filtered = new Set(
    (await filteredPaths(repository, [...tracked, ...changed])).filter(
      (name) => isCopied(name) && sizeOf(repository, name) !== undefined && !isUnreadable(repository, name),
    ),
  );
  const { small, large } = splitBySize(
    repository,
    changed.filter((name) => !filtered.has(name)),
  );

  const tree = await writeTree(repository, small, options);
  const head = await git(repository, ["rev-parse", "--verify", "HEAD"]).catch(() => undefined); // none before the first commit
  const isClean = head && tree === (await git(repository, ["rev-parse", `${head}^{tree}`]));
  const commit = ["commit-tree", "--no-gpg-sign", "-m", UNCOMMITTED, ...(head ? ["-p", head] : []), tree];
  worktree.base = isClean ? head : await git(repository, commit, options);
  rmSync(scratch, { recursive: true });

  // The slow part is outside the lock on `git worktree`.
  await gitWorktree(repository, "add", "--detach", "--no-checkout", path, worktree.base);
  worktree.gitDir = await git(path, ["rev-parse", "--absolute-git-dir"]);
  const withoutFilters = await inertOptions(path, { signal });
  await git(path, ["reset", "--hard", "--quiet", "--no-recurse-submodules"], withoutFilters);
  // A file outside a sparse checkout is not there, and stays away.
  const isCheckedOut = (name: string): boolean => statsOf(path, name) !== undefined || changed.includes(name);
  for (const name of [...large, ...[...filtered].filter(isCheckedOut)]) {
    await copyFile(repository, path, name);
    signal?.throwIfAborted();
  }
}

function splitBySize(root: string, paths: string[]): { small: string[]; large: string[] } {
  const sized = paths.map((name) => ({ name, size: sizeOf(root, name) ?? 0 })).sort((a, b) => a.size - b.size);
  let bytes = 0;
  const fitting = sized.filter(({ size }) => {
    bytes += size;
    return bytes <= MAX_COMMITTED_BYTES;
  }).length;
  const names = sized.map(({ name }) => name);
  return { small: names.slice(0, fitting), large: names.slice(fitting) };
}

async function copyFile(from: string, to: string, name: string): Promise<void> {
  const [source, target] = [nameToBytes(join(from, name)), nameToBytes(join(to, name))];
  await fs.mkdir(nameToBytes(dirname(join(to, name))), { recursive: true });
  await fs.rm(target, { recursive: true, force: true });
  if (statsOf(from, name)?.isSymbolicLink()) await fs.symlink(await fs.readlink(source, "buffer"), target);
  else await fs.copyFile(source, target, fs.constants.COPYFILE_FICLONE);
}
