/** The parent's end of a child's requests. */
import { messageOf } from "../core/errors.ts";
import type { ParentServices, Request, ToChild, ToolOutcome, ToParent } from "../core/protocol.ts";

export interface RequestServer {
  receive(message: ToParent): void;
  /** The child has ended, so any dialog that is open for it closes, and any tool that runs for it stops. */
  close(): void;
}

export function serveRequests(services: ParentServices, send: (message: ToChild) => void): RequestServer {
  const open = new Map<number, AbortController>();
  const answer = async (id: number, { service, argument }: Request): Promise<void> => {
    const withdrawal = new AbortController();
    open.set(id, withdrawal);
    try {
      const onUpdate = (update: ToolOutcome): void => send({ id, update });
      const serve: (...given: [never, AbortSignal, typeof onUpdate]) => Promise<unknown> = services[service];
      send({ id, result: await serve(argument as never, withdrawal.signal, onUpdate) });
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
