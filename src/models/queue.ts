/** One queue for each server. It asks the server what is loaded, and leaves the decisions to the policy. */
import { addAbortListener } from "node:events";
import { mutex, shared } from "../core/concurrency.ts";
import type { Address } from "../core/protocol.ts";
import type { ServerLimits } from "../core/settings.ts";
import { lineUp, nextTicket, type Obstacle, obstacle, overtakes, type Ticket } from "./policy.ts";
import { identify, type Server } from "./servers/identify.ts";
import { type LoadedModel, prober } from "./servers/kind.ts";

/** No server announces that a model has loaded. */
const POLL_MS = 250;
const NO_LIMIT = Number.POSITIVE_INFINITY;

/** If one of its functions throws, this request fails, and no other. */
export interface SlotRequest {
  model: string;
  limits: ServerLimits;
  signal: AbortSignal;
  /** The model that the parent is working on now, if it is on this server. */
  parentModel(): string | undefined;
  /** `place` counts from 0. */
  onWait(obstacle: Obstacle, place: number, busyWith: string[]): void;
}

export interface Slot {
  server: Server;
  /** The server has yet to load the model. */
  isCold: boolean;
  /** Whether another child has run on the server beside this one. */
  wasShared: boolean;
  release(): void;
}

interface Waiter extends Ticket {
  request: SlotRequest;
  grant(slot: Slot): void;
  refuse(error: unknown): void;
  slot?: Slot;
}

export function queueFor(address: Address): Queue {
  const queues = shared("server-queues", () => new Map<string, Queue>());
  const queue = queues.get(address.key) ?? new Queue(address);
  queues.set(address.key, queue);
  return queue;
}

export class Queue {
  /** Set once llama.cpp's slots have run out of the context that they share. */
  oneAtATime = false;
  readonly #address: Address;
  readonly #waiting = new Set<Waiter>();
  readonly #running = new Set<Waiter>();
  #server?: Server;
  #lastModel = "";
  #timer?: NodeJS.Timeout;

  constructor(address: Address) {
    this.#address = address;
  }

  /** Rejects with the signal's reason. */
  take(request: SlotRequest): Promise<Slot> {
    const { promise, resolve: grant, reject } = Promise.withResolvers<Slot>();
    const refuse = (error: unknown): void => {
      this.#waiting.delete(waiter);
      reject(error);
    };
    const ticket = { model: request.model, arrived: Date.now(), passed: 0, slots: 0, modelSlots: 0, models: 0 };
    const waiter: Waiter = { ...ticket, request, grant, refuse };
    this.#waiting.add(waiter);
    addAbortListener(request.signal, () => refuse(request.signal.reason));
    this.#scheduleRound(0);
    return promise;
  }

  /** Never at once, so that all the calls of one turn are in line before the first one starts. */
  #scheduleRound(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => mutex(`queue ${this.#address.key}`, () => this.#round()), ms);
  }

  /** Starts those that may start, and tells the others why they wait. */
  async #round(): Promise<void> {
    if (this.#waiting.size === 0) return;
    if (!this.#server || this.#server.isUnsure) this.#server = await identify(this.#address);
    const server = this.#server;
    const reported = await server.kind.loaded?.(prober(this.#address)).catch(() => undefined);
    const loaded = reported?.map(({ id }) => id) ?? [this.#lastModel];
    this.#forEach([...this.#waiting], (waiter) => Object.assign(waiter, this.#terms(waiter.request, server, reported)));

    const next = (): Waiter | undefined => nextTicket([...this.#waiting], [...this.#running], loaded);
    for (let waiter = next(); waiter; waiter = next()) {
      this.#start(waiter, server, Boolean(reported) && !loaded.includes(waiter.model));
    }

    const running = [...this.#running];
    const busyWith = [...new Set(running.map(({ request }) => request.model))];
    this.#forEach(lineUp([...this.#waiting], running, loaded), (waiter, place) =>
      waiter.request.onWait(obstacle(waiter, running, loaded) ?? "models", place, busyWith),
    );
    if (this.#waiting.size > 0) this.#scheduleRound(POLL_MS);
  }

  #forEach(waiters: Waiter[], action: (waiter: Waiter, place: number) => void): void {
    for (const [place, waiter] of waiters.entries()) {
      try {
        action(waiter, place);
      } catch (error) {
        waiter.refuse(error);
      }
    }
  }

  /** The user's settings win over what the server reports. */
  #terms({ model, limits, parentModel }: SlotRequest, server: Server, loaded?: LoadedModel[]): Partial<Ticket> {
    const { loadedName = (id) => id } = server.kind;
    const swapsModels = Boolean(server.kind.loaded);
    const countsByModel = swapsModels && !limits.slots;
    const slots = countsByModel ? NO_LIMIT : (limits.slots ?? server.slots);
    const parent = parentModel();
    return {
      model: loadedName(model),
      slots: this.oneAtATime ? 1 : slots,
      modelSlots: countsByModel ? (loaded?.find(({ id }) => id === model)?.slots ?? server.slots) : NO_LIMIT,
      models: limits.models ?? (swapsModels ? "loaded" : NO_LIMIT),
      parent: parent && loadedName(parent),
    };
  }

  #start(waiter: Waiter, server: Server, isCold: boolean): void {
    this.#waiting.delete(waiter);
    for (const other of this.#waiting) if (overtakes(waiter, other)) other.passed++;
    for (const { slot } of this.#running) if (slot) slot.wasShared = true;
    const release = (): void => {
      this.#running.delete(waiter);
      this.#scheduleRound(0);
    };
    waiter.slot = { server, isCold, wasShared: this.#running.size > 0, release };
    this.#running.add(waiter);
    this.#lastModel = waiter.model;
    waiter.grant(waiter.slot);
  }
}
