/** Watches one child from its task to its end. Abort, timeout, a hopeless error and success all stop it here. */

import type { Start } from "../child/protocol.ts";
import { Failure } from "../errors.ts";
import { advance } from "./events.ts";
import type { Run } from "./run.ts";
import type { Child, Exit } from "./spawn.ts";

const SILENCE_MS = 30 * 60_000;
/** Retries against a server that stays busy are no sign of life. */
const LIFE = /^(message_update|tool_execution_|compaction_)/;

export interface Watch {
  /** In seconds. */
  timeout?: number;
  /** Whether an error from the server is one that Pi would retry in vain. */
  isHopeless(error: string): boolean;
}

export interface Ending extends Exit {
  /** Why the parent stopped the child before it had settled. */
  stopped?: Failure;
  /** The parent cut its retries short. */
  gaveUp: boolean;
}

export async function supervise(child: Child, start: Start, run: Run, { timeout, isHopeless }: Watch): Promise<Ending> {
  let stopped: Failure | undefined;
  let gaveUp = false;
  const stop = (reason: Failure): void => {
    if (!run.progress.settled) stopped ??= reason;
    child.stop();
  };
  const expire = (message: string): void => stop(new Failure("TIMEOUT", message));
  const silence = setTimeout(() => {
    const said = run.progress.last?.error ? ` The server last said: ${run.progress.last.error}` : "";
    expire(`nothing happened for 30 minutes. Check the server, and the command that the child was running.${said}`);
  }, SILENCE_MS);
  const limit =
    timeout && setTimeout(expire, timeout * 1000, `it ran past ${timeout} s. Narrow the task, or raise \`timeout\`.`);
  const abort = (): void => stop(run.signal.reason);

  run.signal.addEventListener("abort", abort);
  if (run.signal.aborted) abort();
  else {
    child.start(start, (event) => {
      if (stopped || gaveUp) return;
      if (LIFE.test(event.type)) silence.refresh();
      try {
        run.update({ progress: advance(run.progress, event) });
      } catch {
        return; // an extension's noise that only looks like an event
      }
      const { settled, fault, last } = run.progress;
      gaveUp = isHopeless(last?.error ?? "");
      // An extension can keep the process alive after the work is over.
      if (settled || gaveUp || (fault && fault.code !== "TURN_LIMIT")) child.stop();
    });
  }
  const exit = await child.ended;
  clearTimeout(silence);
  clearTimeout(limit);
  run.signal.removeEventListener("abort", abort);
  return { ...exit, stopped, gaveUp };
}
