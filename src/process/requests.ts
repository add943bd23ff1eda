/** The parent's end of a child's requests. */
import { messageOf } from "../core/errors.ts";
import type { ParentServices, ToChild, ToParent } from "../core/protocol.ts";

export interface RequestServer {
  receive(message: ToParent): void;
  /** The child has ended, so any dialog that is open for it closes. */
  close(): void;
}

export function serveRequests(services: ParentServices, send: (message: ToChild) => void): RequestServer {
  const open = new Map<number, AbortController>();
  const answer = async (id: number, work: (signal: AbortSignal) => Promise<unknown>): Promise<void> => {
    const withdrawal = new AbortController();
    open.set(id, withdrawal);
    try {
      send({ id, result: await work(withdrawal.signal) });
    } catch (error) {
      send({ id, error: messageOf(error) });
    }
    open.delete(id);
  };
  return {
    receive(message) {
      if ("judge" in message) void answer(message.id, (signal) => services.judge(message.judge, signal));
      if ("whatHasChanged" in message) void answer(message.id, () => services.whatHasChanged());
      if ("withdraw" in message) open.get(message.withdraw)?.abort();
    },
    close() {
      for (const withdrawal of open.values()) withdrawal.abort();
    },
  };
}
