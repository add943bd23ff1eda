/** One call from its start to its outcome: the view that the pipeline's reports build up, and the ways to steer it. */
import { randomBytes } from "node:crypto";
import { addAbortListener, setMaxListeners } from "node:events";
import { messageOf, RunError } from "../core/errors.ts";
import type { Details, RunView, Spending } from "../core/run-view.ts";
import { addUsage, NO_USAGE } from "../core/usage.ts";
import type { Progress } from "../process/progress.ts";
import type { Controls } from "../process/supervise.ts";
import type { Attempt } from "../process/verdict.ts";
import { answerFile, diffFile, keepForAWeek } from "../store/answers.ts";
import { withoutThinking } from "../text/thinking.ts";
import { type Activity, MAX_TEXT, NO_ACTIVITY, observe, withLine } from "./activity.ts";
import { describeChanges, failedAttempt } from "./attempts.ts";
import type { Call, Origin } from "./call.ts";
import type { RunEvent } from "./scope.ts";

export type Outcome = Details & Pick<Attempt, "text" | "notes">;

export class Run implements Controls {
  readonly id = randomBytes(4).toString("hex");
  readonly role: string;
  readonly origin: Origin;
  readonly callId: string;
  /** Never rejects. */
  readonly outcome: Promise<Outcome>;
  readonly inbox: string[] = [];
  readonly spending: Spending[] = [];
  /** Why the run has no child yet, if it is waiting for something. */
  waitReason?: string;

  readonly #stopper = new AbortController();
  readonly signal = this.#stopper.signal;
  readonly #watchers = new Set<() => void>();
  readonly #messageListeners = new Set<(message: string) => void>();
  #facts: Pick<
    RunView,
    "startedAt" | "endedAt" | "error" | "changed" | "worktrees" | "step" | "model" | "thinking" | "contextWindow"
  >;
  #activity: Activity;
  #isLoading = false;
  #earlierTurns = 0;
  /** Of the child that is running now. */
  #progress?: Progress;

  constructor(role: string, call: Call, perform: (run: Run) => Promise<Attempt>) {
    this.role = role;
    this.origin = call.origin;
    this.callId = call.id ?? this.id;
    this.#facts = { startedAt: Date.now() };
    this.#activity = withLine(NO_ACTIVITY, "task", call.task);
    this.outcome = perform(this)
      .catch(failedAttempt)
      .then((attempt) => this.#finish(attempt));
    this.follow(call.signal);
  }

  /** Whether the parent goes on working meanwhile. */
  get isDetached(): boolean {
    return this.origin === "background" || this.origin === "user";
  }

  get details(): Details {
    const { model, error, changed, worktrees } = this.#facts;
    const turns = this.#earlierTurns + (this.#progress?.turns ?? 0);
    const usage = this.spending.reduce((sum, spent) => addUsage(sum, spent.usage), this.#progress?.usage ?? NO_USAGE);
    return {
      run: this.id,
      role: this.role,
      model,
      turns,
      usage,
      ...(error && { error }),
      ...(changed && { changed }),
      ...(worktrees && { worktrees }),
    };
  }

  get view(): RunView {
    const { live, context, speed } = this.#activity;
    const { lines } = live ? withLine(this.#activity, live.kind, live.text) : this.#activity;
    return { ...this.#facts, ...this.details, state: this.#state(), context, speed, lines, spending: this.spending };
  }

  report(report: RunEvent): void {
    switch (report.type) {
      case "step":
        this.#facts.step = report.label;
        this.#activity = withLine(this.#activity, "note", report.label);
        break;
      case "step_answer":
        if (report.text.length > MAX_TEXT)
          this.#keep("The whole answer of this step", answerFile(this.id, this.spending.length), report.text);
        break;
      case "model":
        this.#facts = { ...this.#facts, model: report.model, thinking: report.thinking, contextWindow: undefined };
        break;
      case "window":
        this.#facts.contextWindow = report.contextWindow;
        break;
      case "wait":
        this.waitReason = report.reason;
        break;
      case "load":
        this.#isLoading = report.isLoading;
        break;
      case "child_start":
        this.#activity = { ...NO_ACTIVITY, lines: this.#activity.lines, context: report.promptTokens };
        break;
      case "child_event":
        this.#progress = report.progress;
        this.#activity = observe(this.#activity, report.event, Date.now());
        break;
      case "child_end":
        this.#earlierTurns += this.#progress?.turns ?? 0;
        this.#progress = undefined;
        this.spending.push(report.spending);
    }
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

  /** False if the run is over. */
  send(message: string): boolean {
    if (this.#facts.endedAt || this.signal.aborted) return false;
    this.inbox.push(message);
    for (const listener of this.#messageListeners) listener(message);
    return true;
  }

  stop(why = "the user stopped it."): void {
    this.#stopper.abort(new RunError("ABORTED", why));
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
        this.#activity = withLine(this.#activity, "note", `A listener to this run failed: ${error}`);
      }
    }
  }

  #state(): string {
    if (this.#facts.endedAt) return this.#facts.error?.code ?? "done";
    if (this.signal.aborted) return "stopping";
    if (this.waitReason) return this.waitReason;
    if (this.#isLoading) return "loading the model";
    // A server without a reasoning parser sends thinking as text.
    const draft = this.#progress?.draft ?? "";
    return draft.trim() && !withoutThinking(draft) ? "thinking" : this.#activity.phase;
  }

  /** Writes a file that is too long for the transcript, and says there where it is. */
  #keep(what: string, file: string, text: string): void {
    let note: string;
    try {
      note = `${what} is in ${keepForAWeek(file, text)}`;
    } catch (error) {
      note = `${what} could not be saved: ${messageOf(error)}`;
    }
    this.#activity = withLine(this.#activity, "note", note);
  }

  #finish(attempt: Attempt): Outcome {
    const { text, error, diff } = attempt;
    const unread =
      this.inbox.length > 0 && !error ? ["[The last message came too late: the child did not get it.]"] : [];
    const notes = [...unread, ...describeChanges(attempt), ...attempt.notes];
    const [changed, worktrees] = [attempt.changed, attempt.worktrees].map((list) =>
      list.length > 0 ? list : undefined,
    );
    this.#facts = { ...this.#facts, endedAt: Date.now(), error, changed, worktrees };
    this.#activity = withLine(this.#activity, "note", notes.join("\n"));
    if (diff) this.#keep("The diff", diffFile(this.id), diff);
    this.#notify();
    return { ...this.details, text, notes };
  }
}
