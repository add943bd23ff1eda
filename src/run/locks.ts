/** Things that one run may have at a time, first come, first served: a conversation, a repository. */
import { addAbortListener } from "node:events";
import { shared } from "../shared.ts";
import type { Run } from "./run.ts";

const lines = shared("locks", () => new Map<string, Promise<unknown>>());

export function isLocked(key: string): boolean {
  return lines.has(key);
}

/** `waiting` is what the user is told meanwhile. */
export async function withLock<Result>(
  key: string,
  run: Run,
  waiting: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const ahead = lines.get(key);
  const { promise: released, resolve: release } = Promise.withResolvers<void>();
  // A run that leaves the line early must not let the next one past those ahead.
  const mine: Promise<unknown> = Promise.all([ahead, released]).then(
    () => void (lines.get(key) === mine && lines.delete(key)),
  );
  lines.set(key, mine);
  try {
    if (ahead) {
      run.update({ waiting });
      await Promise.race([ahead, new Promise((resolve) => addAbortListener(run.signal, resolve))]);
      run.update({ waiting: undefined });
    }
    run.signal.throwIfAborted();
    return await work();
  } finally {
    release();
  }
}
