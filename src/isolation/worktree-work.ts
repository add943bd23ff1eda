/** The work in a worktree: what it is, and its patch. A worktree stays for as long as it holds any work. */
import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { mutex } from "../core/concurrency.ts";
import { messageOf } from "../core/errors.ts";
import { isWithin } from "../core/paths.ts";
import { listFolder } from "../store/files.ts";
import { forgetWorktree, type Worktree, worktreesInUse } from "../store/worktrees.ts";
import { clip, listOf, shellQuoted } from "../text/printable.ts";
import { type GitOptions, git, gitList } from "./git.ts";
import { type Differences, findDifferences, privateGit, sizeOf, writeTree } from "./snapshot.ts";
import { removeStandIns } from "./stand-ins.ts";

const MAX_LISTED = 5;
/** What running the tests leaves behind. */
const CACHE = /(^|\/)(__pycache__|\.\w+_cache|\.cache|\.nyc_output|\.eslintcache|[\w.-]+\.(pyc|tsbuildinfo))(\/|$)/;

export interface Work {
  /** Git's summary of the patch. Empty if no file has changed. */
  stat: string;
  /** Work that a patch cannot hold, in words. */
  unpatched: string[];
}

/** One at a time, since a `git worktree` command fails if it meets the half-written entry of another. */
export function gitWorktree(repository: string, ...args: string[]): Promise<string> {
  return mutex("git worktree", () => git(repository, ["worktree", ...args]));
}

/** The child may have changed the worktree's `.git` file. */
function realGit({ gitDir, path }: Worktree, signal?: AbortSignal): GitOptions {
  return { env: { GIT_DIR: gitDir, GIT_WORK_TREE: path }, signal };
}

export function sideGit(worktree: Worktree, signal?: AbortSignal): Promise<GitOptions> {
  return privateGit(worktree.path, `${worktree.path}.git`, realGit(worktree, signal));
}

/** The tree of the worktree's files as they are now, without what is linked. */
export async function snapshotOf(
  worktree: Worktree,
  signal?: AbortSignal,
): Promise<Differences & { tree: string; options: GitOptions }> {
  const { path, links = [] } = worktree;
  const options = await sideGit(worktree, signal);
  const differences = await findDifferences(path, options);
  // An ignored file counts if the child has added it to git.
  const staged = await gitList(
    path,
    ["diff-index", "-z", "--cached", "--name-only", "--diff-filter=A", worktree.base],
    realGit(worktree),
  );
  const paths = [...differences.paths, ...staged.filter((name) => sizeOf(path, name) !== undefined)];
  const tree = await writeTree(
    path,
    paths.filter((name) => !links.some((link) => isWithin(name, link))),
    options,
  );
  return { ...differences, tree, options };
}

export async function ignoredPaths(worktree: Worktree): Promise<string[]> {
  const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory"];
  return gitList(worktree.path, args, await sideGit(worktree));
}

/** Writes the whole patch, or none. */
export async function writePatch(file: string, worktree: Worktree, trees: string[]): Promise<void> {
  const output = `${file}.partial`;
  try {
    await git(worktree.path, ["diff-tree", "--patch", "--binary", "--full-index", ...trees], {
      ...(await sideGit(worktree)),
      output,
    });
    renameSync(output, file);
  } finally {
    rmSync(output, { force: true });
  }
}

/** Finds the work, and brings the patch up to date. */
export async function inspect(worktree: Worktree): Promise<Work> {
  const { path, base, start = base, cwd = path, links = [], notWork = [] } = worktree;
  await removeStandIns(cwd);
  const { tree, repositories, submodules, options } = await snapshotOf(worktree);
  const format = ["--stat=72", "--stat-graph-width=10", `--stat-count=${MAX_LISTED}`];
  const stat = await git(path, ["diff-tree", "-r", ...format, start, tree], options);
  if (stat) await writePatch(`${path}.patch`, worktree, [start, tree]);

  const isNew = (name: string): boolean =>
    !notWork.includes(name) && !CACHE.test(name) && !links.some((link) => isWithin(name, link));
  const ignored = (await ignoredPaths(worktree)).filter(isNew);
  const histories = repositories.filter(isNew);
  const touched: string[] = [];
  for (const name of submodules) if (await isSubmoduleChanged(worktree, name)) touched.push(name);
  // With a patch, commits and staged changes are only steps on the way to it.
  const hasCommits =
    !stat && (await git(path, ["rev-list", "--max-count=1", "HEAD", "--not", base], realGit(worktree)));
  const hasStaged = !stat && (await git(path, ["diff-index", "--cached", "--name-only", base], realGit(worktree)));
  const unpatched = [
    touched.length > 0 && `changes in the submodule ${listOf(touched)}`,
    histories.length > 0 && `the git history of ${listOf(histories)}`,
    ignored.length > 0 && `files that git ignores (${listOf(ignored)})`,
    hasCommits && "commits",
    hasStaged && "staged changes",
  ];
  return { stat, unpatched: unpatched.filter((one): one is string => Boolean(one)) };
}

/** A submodule's folder starts out empty. */
async function isSubmoduleChanged(worktree: Worktree, name: string): Promise<boolean> {
  const folder = join(worktree.path, name);
  if (!existsSync(join(folder, ".git"))) return listFolder(folder, /./).length > 0;
  const args = ["--literal-pathspecs", "diff", "--name-only", "--ignore-submodules=none", worktree.base, "--", name];
  return (await git(worktree.path, args, realGit(worktree))) !== "";
}

/** Removes the worktree if it holds no work. Returns the reply's last lines, and whether work is waiting. Never throws. */
export async function closeWorktree(worktree: Worktree): Promise<{ notes: string[]; isKept: boolean }> {
  const { path, repository } = worktree;
  const notes = await restoreStash(worktree).catch((error) => [
    `[Your git stash could not be checked: ${messageOf(error)}]`,
  ]);
  try {
    const { stat, unpatched } = await inspect(worktree);
    if (!stat && unpatched.length === 0 && !existsSync(`${path}.first.patch`)) {
      await removeWorktree(worktree).catch((error) =>
        notes.push(`[The unchanged worktree ${path} stays: ${messageOf(error)}]`),
      );
      return { notes, isKept: false };
    }
    notes.push(`Worktree: ${path}`, stat ? clip(stat, 1000) : "No file to apply.");
    if (unpatched.length > 0) notes.push(`Only in the worktree, and in no patch: ${unpatched.join("; ")}.`);
    if (stat)
      notes.push(`Apply: git -C ${shellQuoted(repository)} apply --whitespace=nowarn ${shellQuoted(`${path}.patch`)}`);
  } catch (error) {
    notes.push(`Worktree: ${path}`, `Its work is there, but no patch could be made: ${messageOf(error)}`);
  } finally {
    worktreesInUse.delete(path);
  }
  return { notes, isKept: true };
}

export async function removeWorktree({ path, repository }: Worktree): Promise<void> {
  if (existsSync(path)) await gitWorktree(repository, "remove", "--force", path);
  forgetWorktree(path);
}

export function stashOf(repository: string): Promise<string[]> {
  return gitList(repository, ["stash", "list", "-z", "--format=%H %gs"]);
}

/** All worktrees share one stash, so a child's `git stash pop` can take an entry of the user's. */
async function restoreStash({ repository, stash: before }: Worktree): Promise<string[]> {
  if (!before) return [];
  return mutex(`stash ${repository}`, async () => {
    const now = await stashOf(repository);
    const parse = (entry: string): [string, string] => [
      entry.slice(0, entry.indexOf(" ")),
      entry.slice(entry.indexOf(" ") + 1),
    ];
    const lost = before.filter((entry) => !now.includes(entry)).map(parse);
    for (const [commit, message] of lost.toReversed())
      await git(repository, ["stash", "store", "--message", message, commit]);
    const left = now.filter((entry) => !before.includes(entry) && entry.includes("(no branch)")).map(parse);
    return [
      ...lost.map(
        ([, message]) =>
          `[The stash entry "${clip(message, 80)}" went missing during the run, and is back in your stash. If the child popped it, its changes are in the patch too.]`,
      ),
      ...left.map(([commit]) => `[The child left work in your git stash, as ${commit.slice(0, 10)}.]`),
    ];
  });
}

/** Returns a function that saves what has changed from now on as `<path>.first.patch`, and takes those changes back. */
export async function checkpoint(worktree: Worktree): Promise<() => Promise<string | undefined>> {
  const { path } = worktree;
  const { tree: before, options } = await snapshotOf(worktree);
  const head = await git(path, ["rev-parse", "HEAD"], realGit(worktree));
  return async () => {
    const { tree } = await snapshotOf(worktree);
    if (tree !== before) await writePatch(`${path}.first.patch`, worktree, [before, tree]);
    await git(path, ["read-tree", "--reset", "-u", before], options);
    await git(path, ["reset", "--quiet", head], realGit(worktree));
    return tree === before ? undefined : `${path}.first.patch`;
  };
}
