/** Watches one child from its task to its end. Abort, timeout, a hopeless error and success all stop it here. */

import type { Start } from "../child/protocol.ts";
import { Failure } from "../errors.ts";
import { observe } from "./activity.ts";
import { advance } from "./events.ts";
import type { Run } from "./run.ts";
import type { Child } from "./spawn.ts";
import { type Ending, isHopeless } from "./verdict.ts";

const SILENCE_MS = 30 * 60_000;
/** Retries against a server that stays busy are no sign of life. */
const LIFE = /^(message_update|tool_execution_|compaction_)/;

/** `timeout` is in seconds. */
export async function supervise(child: Child, start: Start, run: Run, timeout?: number): Promise<Ending> {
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

  // Messages that are waiting go with the task, and later ones as they come.
  const task = [start.task, ...run.inbox].join("\n\n");
  let sent = run.inbox.length;
  run.update({ progress: { ...run.progress, heard: sent } });
  const unwatch = run.watch(() => {
    for (const message of run.inbox.slice(sent)) child.send({ message });
    sent = run.inbox.length;
  });

  run.signal.addEventListener("abort", abort);
  if (run.signal.aborted) abort();
  else {
    child.start({ ...start, task }, (event) => {
      if (stopped || gaveUp) return;
      if (LIFE.test(event.type)) silence.refresh();
      try {
        run.update({ progress: advance(run.progress, event), activity: observe(run.activity, event, Date.now()) });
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
  unwatch();
  clearTimeout(silence);
  clearTimeout(limit);
  run.signal.removeEventListener("abort", abort);
  return { ...exit, stopped, gaveUp };
}
