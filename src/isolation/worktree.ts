/** Makes a git worktree that starts from what the user sees. worktree-work.ts deals with what a child leaves in it. */
import { randomBytes } from "node:crypto";
import { constants, cpSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { createLocalBashOperations } from "@earendil-works/pi-coding-agent";
import { messageOf, RunError } from "../core/errors.ts";
import { isWithin, realPath } from "../core/paths.ts";
import type { WorktreeOptions } from "../core/role.ts";
import { saveWorktree, type Worktree, worktreeHomes, worktreesInUse } from "../store/worktrees.ts";
import { whyCommandFails } from "./command.ts";
import { type GitOptions, git } from "./git.ts";
import { findDifferences, privateGit, sizeOf, writeTree } from "./snapshot.ts";
import { gitWorktree, ignoredPaths, removeWorktree, snapshotOf, stashOf } from "./worktree-work.ts";

/** Uncommitted files go into a commit in the user's .git up to this size in all. Larger ones are only copied. */
const MAX_COMMITTED_BYTES = 2 * 1024 * 1024;
const IDENTITY = {
  GIT_AUTHOR_NAME: "pi-subagent",
  GIT_AUTHOR_EMAIL: "",
  GIT_COMMITTER_NAME: "pi-subagent",
  GIT_COMMITTER_EMAIL: "",
};

export interface WorktreeOrder extends WorktreeOptions {
  cwd: string;
  owner: Required<Pick<Worktree, "run" | "role" | "task">>;
  /** The name of its folder, unless that is taken. By default, the run's id. */
  id?: string;
  signal: AbortSignal;
}

export async function createWorktree(order: WorktreeOrder): Promise<Worktree> {
  const { cwd, owner, id = owner.run, link = [], setup, signal } = order;
  let worktree: Worktree | undefined;
  try {
    const repository = realPath(await git(cwd, ["rev-parse", "--show-toplevel"], { signal }));
    const home = worktreeHomes().find((folder) => !isWithin(folder, repository));
    if (!home) throw new Error(`the repository holds ${worktreeHomes()[0]}, where worktrees go`);
    const isTaken = (name: string): boolean => existsSync(join(home, name)) || worktreesInUse.has(join(home, name));
    const path = join(home, isTaken(id) ? randomBytes(4).toString("hex") : id);
    const links = link.map((name) => pathToLink(name, cwd, repository));
    worktree = { version: 1, path, repository, gitDir: "", base: "", pid: process.pid, ...owner, links };
    worktreesInUse.add(path);

    await checkOut(worktree, signal);
    worktree.cwd = locate(worktree, cwd);
    saveWorktree(worktree);
    for (const name of links) linkInto(join(path, name), join(repository, name));
    const failure = setup && (await whyCommandFails(createLocalBashOperations(), setup, worktree.cwd, signal));
    if (failure)
      throw new RunError("ISOLATION_FAILED", `the worktree's \`setup\` failed, so the task did not run. ${failure}`);

    const { tree, repositories } = await snapshotOf(worktree, signal);
    worktree.start = tree;
    worktree.notWork = [...repositories, ...(await ignoredPaths(worktree))];
    worktree.stash = await stashOf(repository);
    saveWorktree(worktree);
    return worktree;
  } catch (error) {
    if (worktree) {
      worktreesInUse.delete(worktree.path);
      await removeWorktree(worktree).catch(() => {}); // the first error is the one to report
    }
    signal.throwIfAborted();
    if (error instanceof RunError) throw error;
    const fix = "Correct that, or remove `worktree` from the role.";
    throw new RunError("ISOLATION_FAILED", `no worktree could be made: ${messageOf(error)}. ${fix}`);
  }
}

/** Takes up a worktree in which work is waiting. Without its patch, another Pi too can tell that it is in use. */
export async function reopenWorktree(waiting: Worktree, run: string): Promise<Worktree> {
  worktreesInUse.add(waiting.path);
  const worktree = { ...waiting, run, pid: process.pid, stash: await stashOf(waiting.repository) };
  saveWorktree(worktree);
  rmSync(`${worktree.path}.patch`, { force: true });
  return worktree;
}

/** Checks out HEAD or, with uncommitted changes, a commit of them that is on no branch. */
async function checkOut(worktree: Worktree, signal: AbortSignal): Promise<void> {
  const { path, repository, links = [] } = worktree;
  const scratch = `${path}.git`;
  const own = await privateGit(repository, scratch, { signal });
  // The worktree must be able to read this commit, so its objects go into the user's .git.
  const options: GitOptions = { ...own, env: { ...IDENTITY, GIT_INDEX_FILE: join(scratch, "index") } };
  const { paths } = await findDifferences(repository, options);
  const changed = paths
    .filter((name) => !links.some((link) => isWithin(name, link)))
    .map((name) => ({ name, size: sizeOf(repository, name) ?? 0 }));
  let bytes = 0;
  const { small = [], large = [] } = Object.groupBy(
    changed.sort((a, b) => a.size - b.size),
    ({ size }) => {
      bytes += size;
      return bytes > MAX_COMMITTED_BYTES ? "large" : "small";
    },
  );

  const tree = await writeTree(
    repository,
    small.map(({ name }) => name),
    options,
  );
  const head = await git(repository, ["rev-parse", "--verify", "HEAD"]).catch(() => undefined); // none before the first commit
  const isClean = head && tree === (await git(repository, ["rev-parse", `${head}^{tree}`]));
  const commit = ["commit-tree", "--no-gpg-sign", "-m", "Uncommitted changes", ...(head ? ["-p", head] : []), tree];
  worktree.base = isClean ? head : await git(repository, commit, options);
  rmSync(scratch, { recursive: true });

  // The slow part, with the repository's filters, is outside the lock on `git worktree`.
  await gitWorktree(repository, "add", "--detach", "--no-checkout", path, worktree.base);
  worktree.gitDir = await git(path, ["rev-parse", "--absolute-git-dir"]);
  await git(path, ["reset", "--hard", "--quiet", "--no-recurse-submodules"], { signal });
  for (const { name } of large) {
    cpSync(join(repository, name), join(path, name), { mode: constants.COPYFILE_FICLONE, verbatimSymlinks: true });
  }
}

function pathToLink(name: string, cwd: string, repository: string): string {
  const path = relative(repository, resolve(realPath(cwd), name));
  if (path && isWithin(join(repository, path), repository) && !/^\.git($|[/\\])/.test(path)) return path;
  throw new RunError("ROLE_INVALID", `\`link\` names ${name}, which is not a file or a folder within the repository.`);
}

/** A folder becomes a folder of links. With one link for all of it, `npm ci` would empty the user's own node_modules. */
function linkInto(target: string, source: string): void {
  const stats = statSync(source, { throwIfNoEntry: false });
  if (!stats) return;
  mkdirSync(dirname(target), { recursive: true });
  if (realPath(dirname(target)) !== dirname(target)) return; // it is within something that is linked already
  rmSync(target, { recursive: true, force: true });
  if (stats.isDirectory()) mkdirSync(target);
  for (const name of stats.isDirectory() ? readdirSync(source) : [""])
    symlinkSync(join(source, name), join(target, name));
}

/** The folder in the worktree that matches one of the user's. */
export function locate({ path, repository }: Worktree, cwd: string): string {
  if (!isWithin(realPath(cwd), repository)) {
    const fix = "Correct the step's `cwd`.";
    throw new RunError("ISOLATION_FAILED", `${cwd} is outside the worktree's repository, ${repository}. ${fix}`);
  }
  const folder = join(path, relative(repository, realPath(cwd)));
  mkdirSync(folder, { recursive: true }); // git has no empty or ignored folders
  return folder;
}
