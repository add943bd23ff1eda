/** The runs of one session: it starts them, remembers them, and stops them when the session ends. */

import type { Role } from "../core/role.ts";
import type { RunView } from "../core/run-view.ts";
import { ParentCache } from "../models/parent-cache.ts";
import { Standby } from "../process/standby.ts";
import { findEntry } from "../roles/find.ts";
import { oneLine } from "../text/printable.ts";
import type { Call } from "./call.ts";
import { perform, planAhead } from "./pipeline.ts";
import { Run } from "./run.ts";
import type { Host, Scope, Setup } from "./scope.ts";

/** Older runs keep only their figures and their task. */
const KEPT_TRANSCRIPTS = 50;
const SESSION_ENDED = "the parent's session ended.";

export class Runs {
  readonly parentCache = new ParentCache();
  readonly #host: Host;
  readonly #standby: Standby;
  /** By id, in the order in which they started. An ended run leaves only its view, which is small. */
  readonly #all = new Map<string, Run | { view: RunView }>();
  readonly #startListeners = new Set<(run: Run) => void>();
  /** For each tool call of this turn: whether the parent is still writing it. */
  readonly #calls = new Map<string, "being written" | "started">();
  #waiters = 0;
  #isClosed = false;

  constructor(host: Host, standby = new Standby()) {
    this.#host = host;
    this.#standby = standby;
  }

  get running(): Run[] {
    return [...this.#all.values()].filter((run) => run instanceof Run);
  }

  get views(): RunView[] {
    return [...this.#all.values()].map(({ view }) => view);
  }

  viewOf(id: string): RunView | undefined {
    return this.#all.get(id)?.view;
  }

  onStart(listener: (run: Run) => void): void {
    this.#startListeners.add(listener);
  }

  start(call: Call, setup: Setup): Run {
    const known = call.inline ? undefined : findEntry(setup.catalog, call.agent)?.name;
    const name = known ?? (oneLine(call.agent, 64) || "subagent");
    const run = new Run(name, call, async (self) => {
      await Promise.resolve(); // the caller adds its listeners first
      return perform(call, this.#scopeOf(self, call, setup));
    });
    if (call.id) this.#calls.set(call.id, "started");
    this.#all.set(run.id, run);
    void run.outcome.then(() => this.#retire(run));
    for (const listener of this.#startListeners) listener(run);
    if (this.#isClosed) run.stop(SESSION_ENDED);
    return run;
  }

  /** Boots the child for a call that the parent is still writing. */
  expect(callId: string, role: Role, setup: Setup): void {
    if (this.#calls.has(callId)) return;
    this.#calls.set(callId, "being written");
    const boot = async (): Promise<void> => {
      const plan = await planAhead(role, setup, this.#host);
      if (plan && this.#calls.get(callId) === "being written") this.#standby.hold(callId, plan);
    };
    boot().catch(() => {}); // the call itself will meet the same error, and report it
  }

  /** Stops the children that were booted for calls which never came. */
  endTurn(): void {
    for (const [callId, state] of this.#calls) if (state === "being written") this.#standby.drop(callId);
    this.#calls.clear();
  }

  /** The parent waits for these runs, for `ms` at the most. An abort of `signal` stops them. */
  async waitFor(runs: Run[], signal?: AbortSignal, ms?: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<unknown>();
    const timer = ms === undefined ? undefined : setTimeout(resolve, ms);
    const unfollowers = runs.map((run) => run.follow(signal));
    void Promise.all(runs.map(({ outcome }) => outcome)).then(resolve);
    this.#waiters++;
    await promise;
    this.#waiters--;
    for (const unfollow of unfollowers) unfollow();
    clearTimeout(timer);
  }

  /** Settles once no child is left. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.endTurn();
    const { running } = this;
    for (const run of running) run.stop(SESSION_ENDED);
    await this.waitFor(running);
    await this.#standby.close();
  }

  #scopeOf(run: Run, call: Call, setup: Setup): Scope {
    const host = this.#host;
    const isParentWaiting = (): boolean => this.#waiters > 0 || this.running.some(({ isDetached }) => !isDetached);
    return {
      runId: run.id,
      setup,
      host,
      controls: run,
      report: (event) => run.report(event),
      standby: this.#standby,
      wantsSpare: !call.isLast,
      parentCache: this.parentCache,
      callId: run.callId,
      busyParentModel: () => (isParentWaiting() || host.isParentIdle() ? undefined : host.parentModel().model),
    };
  }

  #retire(run: Run): void {
    this.#standby.drop(run.callId);
    this.#all.set(run.id, { view: run.view });
    const ended = [...this.#all.values()].filter((one) => !(one instanceof Run) && one.view.lines.length > 1);
    for (const { view } of ended.slice(0, -KEPT_TRANSCRIPTS)) view.lines = view.lines.slice(0, 1);
  }
}
