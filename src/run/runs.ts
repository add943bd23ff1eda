/** The runs of one session: it starts them, remembers them, and stops them when the session ends. */

import type { Role } from "../core/role.ts";
import type { RunView } from "../core/run-view.ts";
import { ParentCache } from "../models/parent-cache.ts";
import { Standby } from "../process/standby.ts";
import { findEntry, listRoles } from "../roles/find.ts";
import { findHistory } from "../store/histories.ts";
import { oneLine } from "../text/printable.ts";
import type { Call } from "./call.ts";
import { perform, planAhead } from "./pipeline.ts";
import { Run } from "./run.ts";
import type { Host, Scope, Setup } from "./scope.ts";

/** Older runs keep only their figures and the start of their task. */
const KEPT_TRANSCRIPTS = 50;
const SESSION_ENDED = "the parent's session ended.";

/** What is left of a run that has ended. */
export interface Ended {
  view: RunView;
  answer?: string;
  /** Its call, if it failed. */
  failedCall?: Call;
}

/** After a reload, a run is of an earlier copy of the class. */
function isGoing(run: Run | Ended): run is Run {
  return "outcome" in run;
}

export class Runs {
  readonly parentCache = new ParentCache();
  readonly #host: Host;
  readonly #standby: Standby;
  /** By id, in the order in which they started. */
  readonly #all = new Map<string, Run | Ended>();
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
    return [...this.#all.values()].filter(isGoing);
  }

  get views(): RunView[] {
    return [...this.#all.values()].map(({ view }) => view);
  }

  viewOf(id: string): RunView | undefined {
    return this.#all.get(id)?.view;
  }

  ended(id: string): Ended | undefined {
    const run = this.#all.get(id);
    return run && !isGoing(run) ? run : undefined;
  }

  /** False once the run has been handed on, at a reload. */
  has({ id }: Run): boolean {
    return this.#all.has(id);
  }

  /** At a reload: gives up the runs that the parent is not waiting for, so that they are not stopped, and those that have ended. */
  handOn(): (Run | Ended)[] {
    const leaving = [...this.#all].filter(([, run]) => !isGoing(run) || run.isDetached);
    for (const [id] of leaving) this.#all.delete(id);
    return leaving.map(([, run]) => run);
  }

  takeOn(runs: (Run | Ended)[]): void {
    for (const run of runs) {
      if (isGoing(run)) this.#add(run);
      else this.#all.set(run.view.run, run);
    }
  }

  onStart(listener: (run: Run) => void): void {
    this.#startListeners.add(listener);
  }

  start(given: Call, setup: Setup): Run {
    const known = given.inline ? undefined : findEntry(setup.catalog, given.agent)?.name;
    const call = this.#withRunId(given, known);
    const continued = call.options?.resume && findHistory(call.options.resume)?.agent;
    const name = known ?? (oneLine(continued || call.agent, 64) || "subagent");
    const parentConversation = this.#host.conversationNow();
    const run = new Run(name, call, async (self) => {
      await Promise.resolve(); // the caller adds its listeners first
      return perform(call, { ...this.#scopeOf(self, call, setup), parentConversation });
    });
    if (call.id) this.#calls.set(call.id, "started");
    this.#add(run);
    return run;
  }

  #add(run: Run): void {
    this.#all.set(run.id, run);
    void run.outcome.then(({ text }) => this.#retire(run, text));
    for (const listener of this.#startListeners) listener(run);
    if (this.#isClosed) run.stop(SESSION_ENDED);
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

  /** Boots a spare child before the session's first call. Most roles have the same plan. */
  async bootSpare(setup: Setup): Promise<void> {
    for (const role of listRoles(setup.catalog, "user")) {
      const plan = await planAhead(role, setup, this.#host).catch(() => undefined);
      if (this.#all.size + this.#calls.size > 0) return;
      if (plan?.isReusable) return this.#standby.keepSpare(plan, setup.settings.keepSpareSeconds, 0);
    }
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

  /** A small model names the run to continue by its role, or as "last", as often as by its id. */
  #withRunId(call: Call, role: string | undefined): Call {
    const { options } = call;
    if (options?.resume === undefined) return call;
    const typed = options.resume.toLowerCase();
    const meansLatest = /^(true|yes|last|latest|previous)$/.test(typed) || typed === role?.toLowerCase();
    const latest = meansLatest ? this.views.findLast((view) => view.role === role && view.turns > 0)?.run : undefined;
    const resume = latest ?? /\b[0-9a-f]{8}\b/.exec(typed)?.[0] ?? options.resume;
    const mistake = this.running.some(({ id }) => id === resume)
      ? `run \`${resume}\` has not ended yet. Wait for its answer.`
      : options.mistake;
    return { ...call, options: { ...options, resume, mistake } };
  }

  #scopeOf(run: Run, call: Call, setup: Setup): Omit<Scope, "parentConversation"> {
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
      takeOver: call.takeOver,
      isCalledByModel: call.origin === "tool" || call.origin === "background",
      busyParentModel: () => (isParentWaiting() || host.isParentIdle() ? undefined : host.parentModel().model),
    };
  }

  #retire(run: Run, answer: string): void {
    this.#standby.drop(run.callId);
    if (!this.has(run)) return;
    const { view, call } = run;
    this.#all.set(run.id, { view, answer, failedCall: view.error && { ...call, signal: undefined, id: undefined } });
    const whole = [...this.#all.values()].filter((one) => "answer" in one);
    for (const { view: old } of whole.slice(0, -KEPT_TRANSCRIPTS)) {
      this.#all.set(old.run, { view: { ...old, lines: old.lines.slice(0, 1) } });
    }
  }
}
