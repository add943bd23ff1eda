/** The record of each worktree, kept beside it as `<path>.json`. Its patch is `<path>.patch`. */
import { existsSync, readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { type Static, Type } from "typebox";
import { shared } from "../core/concurrency.ts";
import { realPath, repositoryOf, statePath } from "../core/paths.ts";
import { isAlive, listFolder, readStored, writePrivate } from "./files.ts";

const Paths = Type.Array(Type.String());
const Stored = Type.Object({
  version: Type.Literal(1),
  path: Type.String(),
  repository: Type.String(),
  gitDir: Type.String(),
  /** The commit that was checked out. */
  base: Type.String(),
  pid: Type.Integer(),
  // Records of release 0.1.0 have none of the rest.
  ...Type.Partial(
    Type.Object({
      run: Type.String(),
      role: Type.String(),
      task: Type.String(),
      /** The child's working directory. */
      cwd: Type.String(),
      /** The tree that the child started from: `base`, with large files and what `setup` made. It is in `<path>.git`. */
      start: Type.String(),
      links: Paths,
      /** The ignored paths and the inner repositories that were there at the start. */
      notWork: Paths,
      /** The user's stash at the start, as `<commit> <message>`. */
      stash: Paths,
      isApplied: Type.Boolean(),
    }),
  ).properties,
});
export type Worktree = Static<typeof Stored>;

/** The paths of the worktrees that a run or a command of this process is using. */
export const worktreesInUse = shared("worktrees-in-use", () => new Set<string>());

/** The folders that worktrees go in. The second is for a repository that holds Pi's own folder. */
export function worktreeHomes(): string[] {
  return [statePath("worktrees"), join(homedir(), ".cache", "pi-subagent", "worktrees")].map(realPath);
}

export function idOf({ path }: Pick<Worktree, "path">): string {
  return basename(path);
}

export function saveWorktree(worktree: Worktree): void {
  writePrivate(`${worktree.path}.json`, JSON.stringify(worktree));
}

export function forgetWorktree(path: string): void {
  for (const suffix of [".patch", ".first.patch", ".git", ".json"])
    rmSync(path + suffix, { recursive: true, force: true });
}

/** The worktrees that no run is using, of one directory's repository or of all. */
export function idleWorktrees(cwd?: string): Worktree[] {
  const repository = cwd && repositoryOf(realPath(cwd));
  const files = worktreeHomes().flatMap((home) => listFolder(home, /^[0-9a-f]{8}\.json$/));
  return files.flatMap((file) => {
    const worktree = readStored(file, Stored);
    if (!worktree || `${worktree.path}.json` !== file) return [];
    const { path, pid } = worktree;
    // A run that has ended leaves a patch, so its work can be reached from another Pi too.
    const isInUse = pid === process.pid ? worktreesInUse.has(path) : isAlive(pid) && !existsSync(`${path}.patch`);
    return isInUse || (cwd && worktree.repository !== repository) ? [] : worktree;
  });
}

export function isWaiting(id: string): boolean {
  return worktreeHomes().some((home) => {
    const worktree = readStored(join(home, `${basename(id)}.json`), Stored);
    return worktree && !worktree.isApplied;
  });
}

/** The paths of the worktrees whose record is torn. */
export function damagedWorktrees(): string[] {
  const isTorn = (path: string): boolean => {
    try {
      return !JSON.parse(readFileSync(`${path}.json`, "utf8"));
    } catch {
      return true;
    }
  };
  const paths = worktreeHomes().flatMap((home) => listFolder(home, /^[0-9a-f]{8}$/));
  return paths.filter((path) => !worktreesInUse.has(path) && isTorn(path));
}
