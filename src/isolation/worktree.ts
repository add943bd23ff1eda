/** A git worktree that starts from what the user sees, and stays for as long as it holds any work. */

import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { type Static, Type } from "typebox";
import { mutex, shared } from "../core/concurrency.ts";
import { messageOf, RunError } from "../core/errors.ts";
import { isWithin, realPath, statePath } from "../core/paths.ts";
import { isAlive, listFolder, readStored, writePrivate } from "../store/files.ts";
import { clip } from "../text/printable.ts";
import { git, snapshot } from "./git.ts";

/** Kept beside the worktree, as `<path>.json`, for `/subagents clean`. */
const Stored = Type.Object({
  version: Type.Literal(1),
  path: Type.String(),
  repository: Type.String(),
  gitDir: Type.String(),
  /** The commit that the child started from. */
  base: Type.String(),
  pid: Type.Integer(),
});
export type Worktree = Static<typeof Stored>;

const MAX_LISTED = 5;
const IDENTITY = {
  GIT_AUTHOR_NAME: "pi-subagent",
  GIT_AUTHOR_EMAIL: "",
  GIT_COMMITTER_NAME: "pi-subagent",
  GIT_COMMITTER_EMAIL: "",
};

const inUse = shared("worktrees-in-use", () => new Set<string>());

/** One at a time, since a `git worktree` command fails if it meets the half-written entry of another. */
function gitWorktree(repository: string, ...args: string[]): Promise<string> {
  return mutex("git worktree", () => git(repository, ["worktree", ...args]));
}

/** The folders that worktrees go in. The second is for a repository that holds Pi's own folder. */
function homes(): string[] {
  return [statePath("worktrees"), join(homedir(), ".cache", "pi-subagent", "worktrees")].map(realPath);
}

export async function createWorktree(cwd: string): Promise<Worktree> {
  try {
    const repository = realPath(await git(cwd, ["rev-parse", "--show-toplevel"]));
    const home = homes().find((folder) => !isWithin(folder, repository));
    if (!home) throw new Error(`the repository holds ${homes()[0]}, where worktrees go`);
    const base = await startingCommit(repository);
    const path = join(home, randomBytes(4).toString("hex"));
    mkdirSync(home, { recursive: true, mode: 0o700 });
    await gitWorktree(repository, "add", "--detach", path, base);
    const gitDir = await git(path, ["rev-parse", "--absolute-git-dir"]);
    const worktree = { version: 1, path, repository, gitDir, base, pid: process.pid } as const;
    inUse.add(path);
    writePrivate(`${path}.json`, JSON.stringify(worktree));
    return worktree;
  } catch (error) {
    const fix = "Correct that, or remove `worktree` from the role.";
    throw new RunError("ISOLATION_FAILED", `no worktree could be made: ${messageOf(error)}. ${fix}`);
  }
}

/** HEAD or, with uncommitted changes, a commit of them that is on no branch. */
async function startingCommit(repository: string): Promise<string> {
  const tree = await snapshot(repository);
  const head = await git(repository, ["rev-parse", "--verify", "HEAD"]).catch(() => undefined); // none before the first commit
  if (head && tree === (await git(repository, ["rev-parse", `${head}^{tree}`]))) return head;
  const parents = head ? ["-p", head] : [];
  return git(repository, ["commit-tree", "--no-gpg-sign", "-m", "Uncommitted changes", ...parents, tree], {
    env: IDENTITY,
  });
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

/** Removes the worktree if it holds no work. Otherwise it stays, and this returns the reply's last lines. Never throws. */
export async function closeWorktree(worktree: Worktree): Promise<string[]> {
  const { path, repository, base } = worktree;
  const kept = `Worktree: ${path}`;
  try {
    const { tree, stat, other } = await inspect(worktree);
    if (!stat && other) return [kept, `No file to apply, but it holds ${other}.`];
    if (!stat) return await remove(worktree).then(() => []);
    const patch = `${path}.patch`;
    await git(repository, ["diff-tree", "--patch", "--binary", `--output=${patch}`, base, tree]);
    return [kept, clip(stat, 1000), `Apply: git -C ${quote(repository)} apply --whitespace=nowarn ${quote(patch)}`];
  } catch (error) {
    return [kept, `Its changes could not be read: ${messageOf(error)}`];
  } finally {
    inUse.delete(path);
  }
}

/** `stat` is empty if no file has changed. `other` is work that a patch would not show. */
async function inspect(worktree: Worktree): Promise<{ tree: string; stat: string; other?: string }> {
  const { path, repository, gitDir, base } = worktree;
  // The child may have changed the `.git` file.
  const options = { env: { GIT_DIR: gitDir, GIT_WORK_TREE: path } };
  const inWorktree = (...args: string[]): Promise<string> => git(path, args, options);
  const tree = await snapshot(path, options);
  const format = ["--stat=72", "--stat-graph-width=10", `--stat-count=${MAX_LISTED}`];
  const stat = await git(repository, ["diff-tree", "-r", ...format, base, tree]);
  if (stat) return { tree, stat };
  const commits = await inWorktree("rev-list", "--max-count=1", "HEAD", "--not", base);
  const staged = await inWorktree("diff-index", "--cached", "--name-only", base);
  const ignored = await inWorktree("ls-files", "-oi", "--exclude-standard", "--directory", "--no-empty-directory");
  const links = (await inWorktree("ls-files", "--stage", "-z")).split("\0").filter((line) => line.startsWith("160000"));
  const filled = links.some((line) => listFolder(join(path, line.slice(line.indexOf("\t") + 1)), /./).length > 0);
  const found = [
    commits && "commits",
    staged && "staged changes",
    ignored && "files that git ignores",
    filled && "files in a submodule",
  ];
  return { tree, stat, other: found.filter(Boolean).join(" and ") };
}

async function remove({ path, repository }: Worktree): Promise<void> {
  await gitWorktree(repository, "remove", "--force", path);
  for (const suffix of [".json", ".patch"]) rmSync(path + suffix, { force: true });
}

/** Removes the worktrees that a killed Pi left unchanged, and lists the others. A patch stays until its user removes it. */
export async function pruneWorktrees(): Promise<{ removed: number; kept: string[] }> {
  const result = { removed: 0, kept: [] as string[] };
  for (const file of homes().flatMap((home) => listFolder(home, /^[0-9a-f]{8}\.json$/))) {
    const worktree = readStored(file, Stored);
    if (!worktree || `${worktree.path}.json` !== file) continue;
    const { path, pid } = worktree;
    if (pid === process.pid ? inUse.has(path) : isAlive(pid)) continue;
    if (!existsSync(path)) {
      rmSync(file);
      continue;
    }
    const isEmpty = await inspect(worktree).then(
      ({ stat, other }) => !stat && !other && !existsSync(`${path}.patch`),
      () => false,
    );
    if (isEmpty) await remove(worktree);
    if (isEmpty) result.removed++;
    else result.kept.push(path);
  }
  return result;
}

/** For a POSIX shell, which is what Pi's `bash` tool has on Windows too. */
function quote(path: string): string {
  return /^[\w./:-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}
