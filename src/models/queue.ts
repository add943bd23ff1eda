/** One queue for each server. It asks the server what is loaded, and leaves the decisions to the policy. */
import type { ServerLimits } from "../settings.ts";
import { shared } from "../shared.ts";
import { lineUp, nextTicket, type Obstacle, obstacle, overtakes, type Ticket } from "./policy.ts";
import { type Address, identify, type Loaded, loadedName, loadedOn, type Server } from "./server.ts";

/** Nothing tells us when a model has loaded. */
const POLL_MS = 250;

export interface Request {
  model: string;
  limits: ServerLimits;
  signal: AbortSignal;
  /** The model that the parent is at work on now, if it is on this server. */
  parent(): string | undefined;
  /** `place` counts from 0. `behind` names the models that run. */
  onWait(why: Obstacle, place: number, behind: string[]): void;
}

export interface Slot {
  server: Server;
  /** The server has yet to load the model. */
  cold: boolean;
  /** Whether another child has run on the server beside this one. */
  crowded: boolean;
  release(): void;
}

interface Entry extends Ticket {
  request: Request;
  grant(slot: Slot): void;
  slot?: Slot;
}

export function queueFor(address: Address): Queue {
  const queues = shared("queues", () => new Map<string, Queue>());
  const queue = queues.get(address.key) ?? new Queue(address);
  queues.set(address.key, queue);
  return queue;
}

export class Queue {
  /** Set once llama.cpp's slots have run out of the context that they share. */
  oneAtATime = false;
  readonly #address: Address;
  readonly #waiting = new Set<Entry>();
  readonly #running = new Set<Entry>();
  #server?: Server;
  #lastModel = "";
  #timer?: NodeJS.Timeout;
  #rounds = Promise.resolve();

  constructor(address: Address) {
    this.#address = address;
  }

  /** Rejects with the signal's reason. */
  take(request: Request): Promise<Slot> {
    const { signal, model } = request;
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#waiting.delete(entry);
        reject(signal.reason);
      };
      const grant = (slot: Slot): void => {
        signal.removeEventListener("abort", leave);
        resolve(slot);
      };
      const entry: Entry = {
        model,
        arrived: Date.now(),
        passed: 0,
        slots: 0,
        modelSlots: 0,
        models: 0,
        request,
        grant,
      };
      signal.addEventListener("abort", leave);
      this.#waiting.add(entry);
      this.#soon(0);
    });
  }

  /** Never at once, so that the calls of one turn are all in line before the first one goes. */
  #soon(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#rounds = this.#rounds.then(() => this.#round());
    }, ms);
  }

  async #round(): Promise<void> {
    if (this.#waiting.size === 0) return;
    if (!this.#server || this.#server.unsure) this.#server = await identify(this.#address);
    const server = this.#server;
    const reported = await loadedOn(this.#address, server);
    const loaded = reported?.map(({ id }) => id) ?? [this.#lastModel];
    for (const entry of [...this.#waiting, ...this.#running])
      Object.assign(entry, this.#terms(entry.request, server, reported));

    const next = (): Entry | undefined => nextTicket([...this.#waiting], [...this.#running], loaded);
    for (let entry = next(); entry; entry = next())
      this.#start(entry, server, Boolean(reported) && !loaded.includes(entry.model));

    const running = [...this.#running];
    const behind = [...new Set(running.map(({ request }) => request.model))];
    for (const [place, entry] of lineUp([...this.#waiting], running, loaded).entries()) {
      entry.request.onWait(obstacle(entry, running, loaded) ?? "models", place, behind);
    }
    if (this.#waiting.size > 0) this.#soon(POLL_MS);
  }

  /** A setting beats what the server says. */
  #terms({ model, limits, parent }: Request, server: Server, loaded?: Loaded[]): Omit<Ticket, "arrived" | "passed"> {
    const ANY = Number.POSITIVE_INFINITY;
    const swaps = server.kind === "ollama" || server.kind === "router";
    const perModel = swaps && !limits.slots;
    const parentModel = parent();
    return {
      model: loadedName(server, model),
      slots: this.oneAtATime ? 1 : perModel ? ANY : (limits.slots ?? server.slots),
      modelSlots: perModel ? (loaded?.find(({ id }) => id === model)?.slots ?? server.slots) : ANY,
      models: limits.models ?? (swaps ? "loaded" : ANY),
      parent: parentModel && loadedName(server, parentModel),
    };
  }

  #start(entry: Entry, server: Server, cold: boolean): void {
    this.#waiting.delete(entry);
    for (const other of this.#waiting) if (overtakes(entry, other)) other.passed++;
    for (const { slot } of this.#running) if (slot) slot.crowded = true;
    const release = (): void => {
      this.#running.delete(entry);
      this.#soon(0);
    };
    entry.slot = { server, cold, crowded: this.#running.size > 0, release };
    this.#running.add(entry);
    this.#lastModel = entry.model;
    entry.grant(entry.slot);
  }
}
