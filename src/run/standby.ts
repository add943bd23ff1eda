/** Children that have booted and wait for a task. Each is held for one call, but can serve any call with the same plan. */
import type { Plan } from "./plan.ts";
import type { Child } from "./spawn.ts";

/** Each takes about 110 MB. */
const MAX_WAITING = 3;

export class Standby {
  readonly #waiting = new Map<string, { plan: string; child: Child; urgent: boolean }>();
  readonly #ending = new Set<Promise<unknown>>();

  /** When all places are taken, only the call that is next in line displaces another. */
  hold(callId: string, plan: Plan, boot: (plan: Plan) => Child, urgency?: "next in line"): void {
    if (this.#waiting.has(callId)) return;
    if (this.#waiting.size >= MAX_WAITING) {
      const newest = [...this.#waiting].findLast(([, held]) => !held.urgent)?.[0];
      if (!urgency || !newest) return;
      this.drop(newest);
    }
    this.#waiting.set(callId, { plan: JSON.stringify(plan), child: boot(plan), urgent: Boolean(urgency) });
  }

  take(callId: string, plan: Plan): Child | undefined {
    const wanted = JSON.stringify(plan);
    const fitting = [...this.#waiting].filter(([, held]) => held.plan === wanted);
    const [owner, held] = fitting.find(([id]) => id === callId) ?? fitting[0] ?? [];
    if (owner) this.#waiting.delete(owner);
    this.drop(callId);
    return held?.child;
  }

  drop(callId: string): void {
    const child = this.#waiting.get(callId)?.child;
    if (!child) return;
    this.#waiting.delete(callId);
    child.stop();
    const ending: Promise<unknown> = child.ended.then(() => this.#ending.delete(ending));
    this.#ending.add(ending);
  }

  /** Settles once those that were dropped are gone. */
  async settled(): Promise<void> {
    await Promise.all(this.#ending);
  }
}
