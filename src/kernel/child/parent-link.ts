/** The child's end of its IPC channel: its configuration and messages come in, and its requests go out. */
import type { Services } from "../extension-points.ts";
import type { ChildConfig, ToChild, ToolOutcome, ToParent } from "../protocol.ts";

type OnUpdate = (partial: ToolOutcome) => void;

export interface ParentLink {
  config: Promise<ChildConfig>;
  /** Messages from the user or the parent that the model has yet to see. */
  inbox: string[];
  /** The listener is called at once with the changes so far. */
  onChanges(listener: (changes: Partial<ChildConfig>) => void): void;
  /** Calls a service in the parent's process. */
  services: Services;
}

export function linkToParent(): ParentLink {
  const configured = Promise.withResolvers<ChildConfig>();
  const waiting = new Map<number, PromiseWithResolvers<unknown> & { onUpdate?: OnUpdate }>();
  let lastId = 0;

  const ask = async <Result>(
    request: { service: string; argument: unknown },
    signal?: AbortSignal,
    onUpdate?: OnUpdate,
  ): Promise<Result> => {
    const id = ++lastId;
    const reply = Promise.withResolvers<unknown>();
    const send = (message: ToParent): unknown =>
      process.send
        ? process.send(message, (error) => error && reply.reject(error))
        : reply.reject("there is no parent");
    const withdraw = (): void => {
      send({ withdraw: id });
      reply.reject("the call was stopped");
    };
    waiting.set(id, { ...reply, onUpdate });
    signal?.addEventListener("abort", withdraw);
    process.channel?.ref(); // nothing else may be keeping the process alive
    try {
      send({ id, ...request });
      return (await reply.promise) as Result;
    } finally {
      signal?.removeEventListener("abort", withdraw);
      waiting.delete(id);
      if (waiting.size === 0) process.channel?.unref();
    }
  };

  const changes: Partial<ChildConfig> = {};
  let listener: Parameters<ParentLink["onChanges"]>[0] | undefined;
  const serviceNamed = (service: string) => (argument: unknown, signal?: AbortSignal, onUpdate?: OnUpdate) =>
    ask({ service, argument }, signal, onUpdate);
  const link: ParentLink = {
    config: configured.promise,
    inbox: [],
    onChanges(added) {
      listener = added;
      added(changes);
    },
    services: new Proxy({} as Services, { get: (_target, name) => serviceNamed(String(name)) }),
  };
  process.on("message", (sent: ToChild) => {
    if ("config" in sent) configured.resolve(sent.config);
    else if ("changes" in sent) {
      Object.assign(changes, sent.changes);
      listener?.(changes);
    } else if ("message" in sent) link.inbox.push(sent.message);
    else if (sent.update) waiting.get(sent.id)?.onUpdate?.(sent.update);
    else if (sent.error === undefined) waiting.get(sent.id)?.resolve(sent.result);
    else waiting.get(sent.id)?.reject(sent.error);
  });
  process.on("disconnect", () => {
    for (const { reject } of waiting.values()) reject("the parent has ended");
  });
  return link;
}
