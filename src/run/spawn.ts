/** The child as a process: it boots, gets one task, and ends with all that it started. */

import { mkdtempSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { CHILD_ENV, killGroup, type Start, type ToChild, type ToParent } from "../child/protocol.ts";
import { piCommand } from "../host.ts";
import { type ChildEvent, eventReader } from "./lines.ts";
import type { Plan } from "./plan.ts";
import { killStrays } from "./strays.ts";

const GRACE_MS = 1000;
const STDERR_KEPT = 2000;

export interface Exit {
  /** Such as "exited with code 1". */
  how: string;
  stderr: string;
}

export interface Child {
  /** Until then it waits on stdin, and has sent nothing to any server. */
  start(start: Start, onEvent: (event: ChildEvent) => void): void;
  send(message: ToChild): void;
  stop(): void;
  /** Settles once nothing of it is left. */
  ended: Promise<Exit>;
}

export function bootChild(plan: Plan): Child {
  const [command, ...script] = piCommand();
  const folder = mkdtempSync(join(tmpdir(), "pi-subagent-"));
  const promptFile = join(folder, "role.md");
  // On the command line, anyone could read it.
  writeFileSync(promptFile, plan.brief.body, { mode: 0o600 });

  const subprocess = execa(command, [...script, ...plan.args, "--append-system-prompt", promptFile], {
    cwd: plan.cwd,
    env: { ...plan.env, [CHILD_ENV]: folder },
    ipc: true,
    serialization: "json", // the only kind that a compiled Pi shares with Node
    buffer: false,
    reject: false,
    cleanup: false, // the lifeline does this, and lets the child remove its folder first
    killDescendants: true,
    forceKillAfterDelay: GRACE_MS,
  });
  const process = subprocess.nodeChildProcess;

  let listener: (event: ChildEvent) => void = () => {};
  let stderr = "";
  let shells: number[] = [];
  subprocess.stdout.setEncoding("utf8").on(
    "data",
    eventReader((event) => listener(event)),
  );
  subprocess.stderr.setEncoding("utf8").on("data", (chunk: string) => {
    stderr = (stderr + chunk).slice(-STDERR_KEPT);
  });
  process.on("message", (message: Partial<ToParent> | null) => {
    shells = message?.shells ?? shells;
  });

  const end = async (): Promise<Exit> => {
    // execa waits for the pipes to close, and a descendant can hold them open.
    await Promise.race([subprocess, new Promise((resolve) => process.once("exit", resolve))]);
    subprocess.kill("SIGKILL");
    const result = await Promise.race([subprocess, sleep(GRACE_MS / 2, undefined, { ref: false })]);
    for (const pid of shells) killGroup(pid, "SIGKILL");
    if (process.signalCode) await killStrays(folder);
    for (const stream of [subprocess.stdout, subprocess.stderr]) stream.destroy();
    await rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch((error) => {
      stderr += `\n${error}`;
    });
    if (process.pid === undefined) return { how: "did not start", stderr: result?.originalMessage ?? "" };
    return {
      how: process.signalCode ? `was killed by ${process.signalCode}` : `exited with code ${process.exitCode}`,
      stderr,
    };
  };

  // A child that is gone cannot be told anything, and `ended` says why.
  const send = (message: ToChild): void => void (process.connected && process.send(message, () => {}));
  send({ brief: plan.brief });
  return {
    start(start, onEvent) {
      listener = onEvent;
      subprocess.stdin.end(JSON.stringify(start));
    },
    send,
    stop: () => void (process.exitCode === null && process.signalCode === null && subprocess.kill()),
    ended: end(),
  };
}
