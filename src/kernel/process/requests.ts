/** The parent's end of a child's requests. */

import { messageOf } from "../errors.ts";
import type { Services } from "../extension-points.ts";
import type { ToChild, ToolOutcome, ToParent } from "../protocol.ts";

export interface RequestServer {
  receive(message: ToParent): void;
  /** The child has ended, so any dialog that is open for it closes, and any tool that runs for it stops. */
  close(): void;
}

export function serveRequests(services: Partial<Services>, send: (message: ToChild) => void): RequestServer {
  const open = new Map<number, AbortController>();
  const answer = async (id: number, { service, argument }: { service: string; argument?: unknown }): Promise<void> => {
    const withdrawal = new AbortController();
    open.set(id, withdrawal);
    try {
      const onUpdate = (update: ToolOutcome): void => send({ id, update });
      send({ id, result: await Object(services)[service](argument, withdrawal.signal, onUpdate) });
    } catch (error) {
      send({ id, error: messageOf(error) });
    }
    open.delete(id);
  };
  return {
    receive(message) {
      if ("service" in message) void answer(message.id, message);
      if ("withdraw" in message) open.get(message.withdraw)?.abort();
    },
    close() {
      for (const withdrawal of open.values()) withdrawal.abort();
    },
  };
}
