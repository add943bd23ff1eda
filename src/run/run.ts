/** One call from its start to its outcome: what there is to see of it, and the ways to steer it. */
import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { Usage } from "@earendil-works/pi-ai";
import { Failure, type Fault, faultOf } from "../errors.ts";
import { withoutThinking } from "../text/thinking.ts";
import { type Activity, type Line, NO_ACTIVITY, withLine } from "./activity.ts";
import { NO_PROGRESS, type Progress, partialAnswer } from "./events.ts";

/** The door that a call came through. A `background` call is a tool call that has returned. */
export type Origin = "tool" | "background" | "user" | "api";

export interface Call {
  agent: string;
  task: string;
  origin: Origin;
  signal?: AbortSignal;
  /** From the code API: a role's keys, to run in place of the role named `agent`, and the directory. */
  inline?: Record<string, unknown>;
  cwd?: string;
  /** Pi's id of the tool call. */
  id?: string;
}

/** What the parent's session keeps of a run. */
export interface Details {
  run: string;
  role: string;
  model?: string;
  turns: number;
  usage: Usage;
  error?: Fault;
}

export interface Outcome extends Details {
  /** The whole answer or, with `error`, what the child had written. */
  text: string;
  /** Lines for the end of the reply. */
  notes: string[];
}

/** What one child cost. A chain has several. */
export interface Spending {
  role: string;
  model: string;
  usage: Usage;
}

/** A run as the user sees it. Plain data, which is also what a record stores. */
export interface RunView extends Details, Pick<Activity, "lines" | "context" | "speed"> {
  /** Such as "thinking", "done" or an error's code. */
  state: string;
  step?: string;
  thinking?: string;
  contextWindow?: number;
  startedAt: number;
  endedAt?: number;
  spending: Spending[];
}

type Live = Pick<
  Run,
  "model" | "thinking" | "contextWindow" | "step" | "waiting" | "loading" | "progress" | "activity"
>;

export class Run {
  readonly id = randomBytes(4).toString("hex");
  readonly startedAt = Date.now();
  readonly role: string;
  readonly origin: Origin;
  readonly callId: string;
  readonly notes: string[] = [];
  /** Where the worktrees are that hold its work. These lines come after all other notes. */
  readonly changes: string[] = [];
  readonly spending: Spending[] = [];
  /** Messages that no child has got yet. */
  readonly inbox: string[] = [];
  readonly #stopper = new AbortController();
  readonly signal = this.#stopper.signal;
  /** Never rejects. */
  readonly outcome: Promise<Outcome>;
  readonly #watchers = new Set<() => void>();
  #end?: { endedAt: number; error?: Fault };
  model?: string;
  thinking?: string;
  contextWindow?: number;
  /** In a chain: the step that runs, and the answer of the one before it. */
  step?: string;
  previous = "";
  /** What it is queued for. */
  waiting?: string;
  /** The server is loading its model. */
  loading = false;
  progress: Progress = NO_PROGRESS;
  activity: Activity;

  constructor(role: string, call: Call, perform: (run: Run) => Promise<string>) {
    this.role = role;
    this.origin = call.origin;
    this.callId = call.id ?? this.id;
    this.activity = withLine(NO_ACTIVITY, "task", call.task);
    this.outcome = perform(this).then(
      (text) => this.#finish(text),
      (error) =>
        this.#finish([this.previous, partialAnswer(this.progress)].filter(Boolean).join("\n\n"), faultOf(error)),
    );
    this.follow(call.signal);
  }

  /** Whether the parent goes on working meanwhile. */
  get detached(): boolean {
    return this.origin === "background" || this.origin === "user";
  }

  get details(): Details {
    const { turns, usage } = this.progress;
    const error = this.#end?.error;
    return { run: this.id, role: this.role, model: this.model, turns, usage, ...(error && { error }) };
  }

  get view(): RunView {
    const { step, thinking, contextWindow, startedAt, spending } = this;
    const { live, context, speed } = this.activity;
    const lines = (live ? withLine(this.activity, live.kind, live.text) : this.activity).lines;
    const seen = { state: this.#state(), step, thinking, contextWindow, context, speed, lines };
    return { ...this.details, ...seen, startedAt, endedAt: this.#end?.endedAt, spending };
  }

  update(change: Partial<Live>): void {
    Object.assign(this, change);
    for (const watcher of this.#watchers) watcher();
  }

  log(kind: Line["kind"], text: string): void {
    this.update({ activity: withLine(this.activity, kind, text) });
  }

  /** Calls `watcher` after every change. Returns the function that ends that. */
  watch(watcher: () => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  /** False if the run is over. */
  send(message: string): boolean {
    if (this.#end || this.signal.aborted) return false;
    this.inbox.push(message);
    this.update({});
    return true;
  }

  stop(why = "the user stopped it."): void {
    this.#stopper.abort(new Failure("ABORTED", why));
  }

  /** Stops the run when `signal` does. Returns the function that ends that. */
  follow(signal: AbortSignal | undefined): () => void {
    const stop = (): void => this.stop();
    const unfollow = (): void => signal?.removeEventListener("abort", stop);
    if (signal?.aborted) stop();
    if (signal) setMaxListeners(0, signal); // all the calls of one turn share it
    signal?.addEventListener("abort", stop);
    void this.outcome.then(unfollow);
    return unfollow;
  }

  #state(): string {
    if (this.#end) return this.#end.error?.code ?? "done";
    if (this.signal.aborted) return "stopping";
    if (this.waiting) return this.waiting;
    if (this.loading) return "loading the model";
    // Without a reasoning parser, a server sends thinking as text.
    const { draft } = this.progress;
    return draft.trim() && !withoutThinking(draft) ? "thinking" : this.activity.phase;
  }

  #finish(text: string, error?: Fault): Outcome {
    if (this.inbox.length > 0 && !error) this.notes.push("[The last message came too late: the child did not get it.]");
    this.#end = { endedAt: Date.now(), error };
    const notes = [...this.notes, ...this.changes];
    this.log("note", notes.join("\n"));
    return { ...this.details, text, notes };
  }
}
