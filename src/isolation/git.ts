/** Git, for work on the side: it runs no hooks, and changes no index of the user's. */

import { existsSync } from "node:fs";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { oneLine } from "../text/printable.ts";

const CONFIG = [
  `core.hooksPath=${devNull}`,
  "core.fsmonitor=false",
  "core.splitIndex=false",
  "core.safecrlf=false",
  "core.quotePath=false",
];
/** A Pi that is started by a git hook inherits these, and they would point every command at that repository. */
const UNSET = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

export type Env = Record<string, string>;

export async function git(cwd: string, args: string[], env: Env = {}): Promise<string> {
  const options = { cwd, env: { ...UNSET, ...env }, stdin: "ignore", reject: false } as const;
  const result = await execa("git", [...CONFIG.flatMap((setting) => ["-c", setting]), ...args], options);
  if (result.failed) throw new Error(oneLine(result.stderr || result.originalMessage || `git ${args[0]} failed`, 400));
  return result.stdout;
}

/** The tree of all the files that git does not ignore, as they are now. */
export async function snapshot(root: string, env: Env = {}): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "pi-subagent-"));
  try {
    const index = await git(root, ["rev-parse", "--path-format=absolute", "--git-path", "index"], env);
    const scratch = { ...env, GIT_INDEX_FILE: join(folder, "index") };
    // Git goes by the index's own time to notice a file that changed in the moment it was written.
    if (existsSync(index)) await cp(index, scratch.GIT_INDEX_FILE, { preserveTimestamps: true });
    await git(root, ["add", "--all"], scratch);
    return await git(root, ["write-tree"], scratch);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
