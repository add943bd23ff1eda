/** Runs a worktree's `setup`. What it starts, such as a server, lives for the run and no longer, even if Pi is killed. */
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, createReadStream, openSync } from "node:fs";
import type { Socket } from "node:net";
import { text } from "node:stream/consumers";
import { type BashOperations, getShellConfig } from "@earendil-works/pi-coding-agent";
import { shared } from "../../core/concurrency.ts";
import { RunError } from "../../core/errors.ts";
import type { ParentServices } from "../../core/protocol.ts";
import type { Worktree } from "../../store/worktrees.ts";
import { whyCommandFails } from "../command.ts";
import { runGuarded } from "../guarded-command.ts";
import { withWorktreePaths } from "./environment.ts";

/**
 * Leaves a watcher behind, and runs the command in $2. The watcher waits for Pi's end of descriptor 3 to close, which a
 * kill does too. It then names and kills the processes that carry the mark in $1, which finds daemons on Linux, and kills
 * its whole process group. It looks several times, since one look misses a process that is just starting.
 */
const WITH_WATCHER = `( (
  read _ <&3
  trap '' PIPE
  for look in 1 2 3 4 5; do
    marked=$(grep -lsz "^PI_SUBAGENT_SETUP=$1$" /proc/[0-9]*/environ | cut -d/ -f3)
    echo $marked >&3
    kill -KILL $marked
  done
  kill -KILL 0
) >/dev/null 2>&1 & )
PI_SUBAGENT_SETUP=$1 exec "$0" -c "$2" 3<&-`;

/** For each worktree's path, the connections to its watchers. */
const watchers = shared("setup-watchers", () => new Map<string, Socket[]>());

/** How the parent's extensions take part in a `setup`. */
export interface SetupBindings extends Pick<ParentServices, "judge" | "filter"> {
  /** The parent's `bash`, if that is replaced. */
  shell?: BashOperations;
}

export async function runSetup(
  worktree: Worktree,
  setup: string,
  cwd: string,
  bindings: SetupBindings,
  signal?: AbortSignal,
): Promise<void> {
  const shell = watchedShell(worktree, bindings.shell);
  const run = (command: string): Promise<string | undefined> => whyCommandFails(shell, command, cwd, signal);
  const { failure } = await runGuarded(bindings, setup, run, signal).catch(async (error) => {
    await stopSetups(worktree);
    signal?.throwIfAborted();
    throw error;
  });
  if (failure) {
    throw new RunError("ISOLATION_FAILED", `the worktree's \`setup\` failed, so the task did not run. ${failure}`);
  }
}

/** Ends all that the worktree's `setup` has started. Returns whether anything was still running. */
export async function stopSetups({ path }: Worktree): Promise<boolean> {
  const sockets = watchers.get(path) ?? [];
  watchers.delete(path);
  // A watcher that the command itself has killed cannot answer.
  const answers = await Promise.all(sockets.map((socket) => text(socket.ref().end()).catch(() => "")));
  return answers.some((pids) => pids.trim() !== "");
}

/** With `replaced`, the command runs there, and this shell only watches for its processes. */
function watchedShell(worktree: Worktree, replaced?: BashOperations): BashOperations {
  return {
    async exec(command, cwd, { onData, signal }) {
      // A file, since a server would hold a pipe open, and would die when that was closed.
      const log = `${worktree.path}.git/setup.log`;
      const output = openSync(log, "w", 0o600);
      const { shell } = getShellConfig();
      const [mark, moved] = [randomUUID(), withWorktreePaths(command, worktree)];
      const args = ["-c", WITH_WATCHER, shell, mark, replaced ? "" : moved];
      const running = spawn(shell, args, { cwd, detached: true, stdio: ["ignore", output, output, "pipe"] });
      closeSync(output);
      const socket = (running.stdio[3] as Socket).on("error", () => {}).unref();
      watchers.set(worktree.path, [...(watchers.get(worktree.path) ?? []), socket]);
      // Node discards what comes from a process that has exited, unless something is reading.
      socket.on("readable", () => {});
      const [exitCode] = await once(running, "exit", { signal });
      if (replaced) return replaced.exec(`export PI_SUBAGENT_SETUP=${mark}; ${moved}`, cwd, { onData, signal });
      if (exitCode !== 0) for await (const chunk of createReadStream(log)) onData(chunk);
      return { exitCode };
    },
  };
}
