/** The child as a process: it boots, gets one task, and ends with all that it started. */
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import {
  CHILD_ENV,
  type ChildConfig,
  killGroup,
  type ParentServices,
  type ToChild,
  type ToParent,
} from "../core/protocol.ts";
import { piCommand } from "../host/cli.ts";
import { type ChildEvent, eventReader } from "./event-reader.ts";
import { type RequestServer, serveRequests } from "./requests.ts";
import { killStrays } from "./strays.ts";

const GRACE_MS = 1000;
const STDERR_KEPT = 2000;

/** How to start a child. What the child is to do comes later, so two roles can have the same plan. */
export interface Plan {
  args: string[];
  cwd: string;
  env: Record<string, string>;
  /** The user's own extensions among those that it loads. */
  sources: string[];
  /** Whether a later call is likely to have this plan, and a change in what the child has loaded would be noticed. */
  isReusable: boolean;
}

export interface Exit {
  /** Such as "exited with code 1". */
  how: string;
  stderr: string;
}

export interface Child {
  /** Until this is called, the child waits on stdin, and has sent nothing to any server. */
  start(config: ChildConfig, onEvent: (event: ChildEvent) => void, services: ParentServices): void;
  send(message: ToChild): void;
  stop(): void;
  /** A child that only waits must not keep a program on the SDK from ending. */
  keepParentAlive(keep: boolean): void;
  /** Settles once the process, its shells and its folder are gone. */
  ended: Promise<Exit>;
}

export function bootChild(plan: Plan): Child {
  const [command, ...script] = piCommand();
  const folder = mkdtempSync(resolve(tmpdir(), "pi-subagent-"));

  const subprocess = execa(command, [...script, ...plan.args], {
    cwd: plan.cwd,
    env: { ...plan.env, [CHILD_ENV]: folder },
    ipc: true,
    serialization: "json", // the only kind that a compiled Pi shares with Node
    buffer: false,
    reject: false,
    cleanup: false, // the child ends itself when the parent does, and removes its folder first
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
  let requests: RequestServer | undefined;
  process.on("message", (message: ToParent | null) => {
    if (typeof message !== "object" || !message) return; // another extension has sent it
    if ("shells" in message) shells = message.shells;
    else requests?.receive(message);
  });

  const end = async (): Promise<Exit> => {
    // execa waits for the pipes to close, and a descendant can hold them open.
    await Promise.race([subprocess, new Promise((exited) => process.once("exit", exited))]);
    subprocess.kill("SIGKILL");
    requests?.close();
    const result = await Promise.race([subprocess, sleep(GRACE_MS / 2, undefined, { ref: false })]);
    for (const pid of shells) killGroup(pid, "SIGKILL");
    if (process.signalCode) await killStrays(`${CHILD_ENV}=${folder}`);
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

  const send = (message: ToChild): void => {
    if (process.connected) process.send(message, () => {}); // if the child is gone, `ended` says why
  };
  return {
    start(config, onEvent, services) {
      listener = onEvent;
      requests = serveRequests(services, send);
      send({ config });
      subprocess.stdin.end("start"); // Pi waits for a prompt here, which the child replaces with its task
    },
    send,
    stop() {
      if (process.exitCode === null && process.signalCode === null) subprocess.kill();
    },
    keepParentAlive(keep) {
      const handles = [
        process,
        process.channel,
        process.stdin,
        process.stdout,
        process.stderr,
      ] as (Partial<Socket> | null)[];
      for (const handle of handles) handle?.[keep ? "ref" : "unref"]?.();
    },
    ended: end(),
  };
}
