/** Boots children, early if it can. An early child is held for one call, but can serve any call with the same plan. */
import { lazy } from "../core/concurrency.ts";
import type { Child, Plan } from "./spawn.ts";

const spawning = lazy(() => import("./spawn.ts"));

/** Each takes about 110 MB. */
const MAX_WAITING = 3;

type Boot = (plan: Plan) => Promise<Child>;

export class Standby {
  readonly #boot: Boot;
  readonly #waiting = new Map<string, { plan: string; child: Promise<Child>; isNextInLine: boolean }>();
  readonly #stopping = new Set<Promise<unknown>>();

  constructor(boot: Boot = async (plan) => (await spawning()).bootChild(plan)) {
    this.#boot = boot;
  }

  /** When all places are taken, only a call that is next in line displaces another. */
  hold(callId: string, plan: Plan, { isNextInLine = false } = {}): void {
    if (this.#waiting.has(callId)) return;
    if (this.#waiting.size >= MAX_WAITING) {
      const newest = [...this.#waiting].findLast(([, held]) => !held.isNextInLine)?.[0];
      if (!isNextInLine || !newest) return;
      this.drop(newest);
    }
    const child = this.#boot(plan);
    child.catch(() => {}); // the run that takes this child gets the error
    this.#waiting.set(callId, { plan: JSON.stringify(plan), child, isNextInLine });
  }

  /** A waiting child with this plan, or else a new one. */
  take(callId: string, plan: Plan): Promise<Child> {
    const wanted = JSON.stringify(plan);
    const fitting = [...this.#waiting].filter(([, held]) => held.plan === wanted);
    const [owner, held] = fitting.find(([id]) => id === callId) ?? fitting[0] ?? [];
    if (owner) this.#waiting.delete(owner);
    this.drop(callId);
    return held?.child ?? this.#boot(plan);
  }

  drop(callId: string): void {
    const stopping = this.#waiting.get(callId)?.child.then((child) => {
      child.stop();
      return child.ended;
    });
    if (!stopping) return;
    this.#waiting.delete(callId);
    this.#stopping.add(stopping);
    void Promise.allSettled([stopping]).then(() => this.#stopping.delete(stopping));
  }

  /** Settles once the dropped children are gone. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#stopping);
  }
}
