/** One call from its start to its outcome, and the ways to watch and steer it. */
import { randomBytes } from "node:crypto";
import { addAbortListener, setMaxListeners } from "node:events";
import { RunError } from "../core/errors.ts";
import type { Details, HandOver, RunView, Spending } from "../core/run-view.ts";
import type { Controls } from "../process/supervise.ts";
import type { Attempt } from "../process/verdict.ts";
import { diffFile } from "../store/runs.ts";
import { oneLine } from "../text/printable.ts";
import { describeChanges, describeChecks, failedAttempt } from "./attempts.ts";
import type { Call, Origin } from "./call.ts";
import type { RunEvent } from "./scope.ts";
import { Tracker } from "./tracker.ts";

export type Outcome = Details & Pick<Attempt, "text" | "notes" | "isJson">;

export class Run implements Controls {
  readonly id = randomBytes(4).toString("hex");
  readonly role: string;
  readonly call: Call;
  readonly callId: string;
  /** Never rejects. */
  readonly outcome: Promise<Outcome>;
  readonly inbox: string[] = [];

  readonly #stopper = new AbortController();
  readonly signal = this.#stopper.signal;
  readonly #detachment = Promise.withResolvers<void>();
  /** Settles if the user sends the run to the background. */
  readonly detached = this.#detachment.promise;
  readonly #watchers = new Set<() => void>();
  readonly #messageListeners = new Set<(message: string) => void>();
  readonly #tracker: Tracker;
  readonly #unfollowCaller: () => void;
  readonly #fromUser: string[] = [];
  readonly #startedAt = Date.now();
  #origin: Origin;
  #isTakenOver = false;
  #ending?: Pick<RunView, "error" | "changed" | "worktrees"> & { endedAt: number };

  constructor(role: string, call: Call, perform: (run: Run) => Promise<Attempt>) {
    this.role = role;
    this.call = call;
    this.callId = call.id ?? this.id;
    this.#origin = call.origin;
    this.#tracker = new Tracker(this.id, call.task);
    this.outcome = perform(this)
      .catch(failedAttempt)
      .then((attempt) => this.#finish(attempt));
    this.#unfollowCaller = this.follow(call.signal);
  }

  get origin(): Origin {
    return this.#origin;
  }

  /** Whether the parent goes on working meanwhile. */
  get isDetached(): boolean {
    return this.origin === "background" || this.origin === "user";
  }

  get waitReason(): string | undefined {
    return this.#tracker.waitReason;
  }

  get wantsPane(): boolean {
    return this.#tracker.wantsPane && !this.call.takeOver;
  }

  get spending(): Spending[] {
    return this.#tracker.spending;
  }

  get details(): Details {
    const { error, changed, worktrees, endedAt } = this.#ending ?? {};
    const steps = this.#tracker.steps.map((step) =>
      endedAt && step.state === "to come" ? { ...step, state: "not run" } : step,
    );
    const handOver = this.#handOver();
    return {
      run: this.id,
      role: this.role,
      model: this.#tracker.facts.model,
      ...this.#tracker.totals,
      ...(endedAt && { seconds: Math.floor((endedAt - this.#startedAt) / 1000) }),
      ...(error && { error }),
      ...(changed?.length && { changed }),
      ...(worktrees?.length && { worktrees }),
      ...(steps.length > 0 && { steps }),
      ...(handOver && { handOver }),
    };
  }

  get view(): RunView {
    const { facts, transcript, spending } = this.#tracker;
    const times = { startedAt: this.#startedAt, endedAt: this.#ending?.endedAt };
    return { ...facts, ...this.details, ...transcript, ...times, state: this.#state(), spending };
  }

  get isWriting(): boolean {
    return this.#tracker.diffs.size > 0;
  }

  /** What the children that are at work have changed so far. Undefined if none of them can write. */
  async diffSoFar(): Promise<string | undefined> {
    const [diff] = this.#tracker.diffs.values();
    return diff?.();
  }

  report(report: RunEvent): void {
    this.#tracker.take(report);
    this.#notify();
  }

  /** Calls `watcher` after every change, until it throws. */
  watch(watcher: () => void): void {
    this.#watchers.add(watcher);
  }

  onMessage(listener: (message: string) => void): () => void {
    this.#messageListeners.add(listener);
    return () => this.#messageListeners.delete(listener);
  }

  /** False if the run is over. The reply repeats what the user has sent, since the answer may no longer match its task. */
  send(message: string, from: "user" | "caller" = "caller"): boolean {
    if (this.#ending || this.signal.aborted) return false;
    if (from === "user") this.#fromUser.push(message);
    this.inbox.push(message);
    for (const listener of this.#messageListeners) listener(message);
    return true;
  }

  stop(why = "the user stopped it."): void {
    this.#stopper.abort(new RunError("ABORTED", why));
  }

  stopForTakeOver(): void {
    this.#isTakenOver = true;
    this.stop("the user took it over. Its result will arrive as a message, so do not start it again.");
  }

  /** Lets the parent go on. The answer then arrives as a message. */
  detach(): void {
    if (this.#origin !== "tool" || this.#ending) return;
    this.#origin = "background";
    this.#unfollowCaller();
    this.#detachment.resolve();
  }

  /** Stops the run when `signal` is aborted. Returns a function that undoes this. */
  follow(signal: AbortSignal | undefined): () => void {
    if (!signal) return () => {};
    setMaxListeners(0, signal); // all the calls of one turn share the signal
    const listener = addAbortListener(signal, () => this.stop());
    const unfollow = (): void => listener[Symbol.dispose]();
    void this.outcome.then(unfollow);
    return unfollow;
  }

  #notify(): void {
    for (const watcher of this.#watchers) {
      try {
        watcher();
      } catch (error) {
        // The caller may be the queue, which serves other runs too.
        this.#watchers.delete(watcher);
        this.#tracker.addLine("note", `A listener to this run failed: ${error}`);
      }
    }
  }

  #handOver(): HandOver | undefined {
    if (this.#ending?.error?.code !== "ABORTED") return undefined;
    if (this.#isTakenOver) return "taken over";
    return this.call.takeOver && !this.signal.aborted && this.spending.length > 0 ? "handed back" : undefined;
  }

  #state(): string {
    if (this.#ending) return this.#handOver() ?? this.#ending.error?.code ?? "done";
    if (this.signal.aborted) return "stopping";
    return this.waitReason ?? this.#tracker.phase;
  }

  #finish(attempt: Attempt): Outcome {
    const { text, error, diff, changed, worktrees } = attempt;
    const steering = this.#fromUser.map((message) => JSON.stringify(oneLine(message, 200))).join(", ");
    const notes = [
      ...(steering ? [`[While it ran, the user told it: ${oneLine(steering, 1000)}]`] : []),
      ...(this.inbox.length > 0 && !error ? ["[The last message came too late: the child did not get it.]"] : []),
      ...describeChanges(attempt),
      ...describeChecks(attempt),
      ...attempt.notes,
    ];
    this.#ending = { endedAt: Date.now(), error, changed, worktrees };
    this.#tracker.addLine("note", notes.join("\n"));
    if (diff) this.#tracker.keep("The diff", diffFile(this.id), diff);
    this.#notify();
    return { ...this.details, text, notes, ...(attempt.isJson && !this.call.takeOver && { isJson: true }) };
  }
}
