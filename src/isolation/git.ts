/** Runs git on the side of the user's own work: it runs no hooks, and changes no index of the user's. */
import { spawn } from "node:child_process";
import { addAbortListener, once } from "node:events";
import { createWriteStream } from "node:fs";
import { devNull } from "node:os";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { killGroup } from "../core/protocol.ts";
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
  /** An abort ends git and its filters, and throws the signal's reason. */
  signal?: AbortSignal;
  input?: string;
  /** A file for the output, which may be large or binary. */
  output?: string;
}

export async function git(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  const { signal, input, output } = options;
  signal?.throwIfAborted();
  const env: NodeJS.ProcessEnv = { ...process.env, ...UNSET, ...options.env };
  // In variables, since `-c` cannot take a key with `=` in it. They follow any that the user has set.
  for (const [key, value] of Object.entries({ ...CONFIG, ...options.config })) {
    const index = Number(env.GIT_CONFIG_COUNT) || 0;
    env[`GIT_CONFIG_KEY_${index}`] = key;
    env[`GIT_CONFIG_VALUE_${index}`] = value;
    env.GIT_CONFIG_COUNT = `${index + 1}`;
  }
  const running = spawn("git", args, { cwd, env, detached: process.platform !== "win32" });
  running.stdin.on("error", () => {}).end(input); // if git has ended early, its own error says why
  const listener =
    signal && addAbortListener(signal, () => (running.pid && killGroup(running.pid, "SIGTERM")) || running.kill());
  const [stdout, stderr, [code]] = await Promise.all([
    output ? pipeline(running.stdout, createWriteStream(output, { mode: 0o600 })) : text(running.stdout),
    text(running.stderr),
    once(running, "close"),
  ]).finally(() => listener?.[Symbol.dispose]());
  signal?.throwIfAborted();
  if (code !== 0) throw new Error(oneLine(stderr, 400) || `git ${args[0]} failed`);
  return (stdout ?? "").replace(/\n$/, "");
}

/** The output of a command that has `-z`. */
export async function gitList(cwd: string, args: string[], options?: GitOptions): Promise<string[]> {
  return (await git(cwd, args, options)).split("\0").filter(Boolean);
}

/** Configuration that switches off the repository's filters, which are programs. */
export async function withoutFilters(cwd: string, options?: GitOptions): Promise<Record<string, string>> {
  const keys = await gitList(cwd, ["config", "--list", "--name-only", "-z"], options);
  return Object.fromEntries(keys.filter((key) => key.startsWith("filter.")).map((key) => [key, ""]));
}
