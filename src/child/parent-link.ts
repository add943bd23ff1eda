/** The child's end of its IPC channel: its configuration and messages come in, and its requests go out. */
import { messageOf } from "../core/errors.ts";
import type { ChildConfig, ParentServices, Request, Ruling, ToChild, ToolOutcome, ToParent } from "../core/protocol.ts";

type OnUpdate = (partial: ToolOutcome) => void;

export interface ParentLink extends ParentServices {
  config: Promise<ChildConfig>;
  /** Messages from the user or the parent that the model has yet to see. */
  inbox: string[];
  /** False for as long as the parent has no handler of calls or results and no replaced tool, so that a call costs nothing. */
  hasGuards: boolean;
}

export function linkToParent(): ParentLink {
  const configured = Promise.withResolvers<ChildConfig>();
  const waiting = new Map<number, PromiseWithResolvers<unknown> & { onUpdate?: OnUpdate }>();
  let lastId = 0;

  const ask = async <Result>(request: Request, signal?: AbortSignal, onUpdate?: OnUpdate): Promise<Result> => {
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

  const link: ParentLink = {
    config: configured.promise,
    inbox: [],
    hasGuards: false,
    judge: (call, signal) =>
      ask<Ruling>({ service: "judge", argument: call }, signal).catch((error) => ({
        block: true,
        reason: `Not run, since the parent's guards could not be asked: ${messageOf(error)}`,
      })),
    execute: (call, signal, onUpdate) => ask({ service: "execute", argument: call }, signal, onUpdate),
    filter: (result, signal) => ask({ service: "filter", argument: result }, signal),
    whatHasChanged: () => ask({ service: "whatHasChanged" }),
  };
  process.on("message", (sent: ToChild) => {
    if ("config" in sent) configured.resolve(sent.config);
    else if ("hasGuards" in sent) link.hasGuards = true;
    else if ("message" in sent) link.inbox.push(sent.message);
    else if (sent.update) waiting.get(sent.id)?.onUpdate?.(sent.update);
    else if (sent.error === undefined) waiting.get(sent.id)?.resolve(sent.result);
    else waiting.get(sent.id)?.reject(sent.error);
  });
  process.on("disconnect", () => {
    for (const { reject } of waiting.values()) reject("the parent has ended");
  });
  return link;
}
