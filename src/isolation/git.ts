/** Runs git on the side of the user's own work: it runs no hooks, and changes no index of the user's. */
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf } from "../core/errors.ts";
import { oneLine } from "../text/printable.ts";

const CONFIG = {
  "core.hooksPath": devNull,
  "core.fsmonitor": "false",
  "core.splitIndex": "false",
  "core.safecrlf": "false",
  "core.quotePath": "false",
  "diff.autoRefreshIndex": "false",
};
/** A Pi that is started by a git hook inherits these, and they would point every command at that repository. */
const UNSET = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

export interface GitOptions {
  env?: Record<string, string>;
  config?: Record<string, string>;
  signal?: AbortSignal;
}

export async function git(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  const env: NodeJS.ProcessEnv = { ...process.env, ...UNSET, ...options.env };
  // In variables, since `-c` cannot take a key with `=` in it. They follow any that the user has set.
  for (const [key, value] of Object.entries({ ...CONFIG, ...options.config })) {
    const index = Number(env.GIT_CONFIG_COUNT) || 0;
    Object.assign(env, {
      [`GIT_CONFIG_KEY_${index}`]: key,
      [`GIT_CONFIG_VALUE_${index}`]: value,
      GIT_CONFIG_COUNT: `${index + 1}`,
    });
  }
  const running = promisify(execFile)("git", args, { cwd, env, signal: options.signal, maxBuffer: 2 ** 28 });
  running.child.stdin?.end();
  try {
    return (await running).stdout.replace(/\n$/, "");
  } catch (error) {
    throw new Error(oneLine((error as { stderr?: string }).stderr || messageOf(error), 400));
  }
}

/** The tree of all the files that git does not ignore, as they are now. */
export async function snapshot(root: string, { env }: GitOptions = {}): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "pi-subagent-"));
  try {
    const index = await git(root, ["rev-parse", "--path-format=absolute", "--git-path", "index"], { env });
    const scratch = { env: { ...env, GIT_INDEX_FILE: join(folder, "index") } };
    // Git needs the index's own timestamp to notice a file that changed in the moment the index was written.
    if (existsSync(index)) await cp(index, scratch.env.GIT_INDEX_FILE, { preserveTimestamps: true });
    await git(root, ["add", "--all"], scratch);
    return await git(root, ["write-tree"], scratch);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
