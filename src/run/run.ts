/** One call from its start to its outcome: what there is to see of it, and the way to stop it. */
import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { Usage } from "@earendil-works/pi-ai";
import { Failure, type Fault, faultOf } from "../errors.ts";
import { NO_PROGRESS, type Progress, partialAnswer } from "./events.ts";

/** The door that a call came through. A `background` call is a tool call that has returned. */
export type Origin = "tool" | "background" | "user" | "api";

export interface Call {
  agent: string;
  task: string;
  signal?: AbortSignal;
  /** Pi's id of the tool call. */
  id?: string;
  origin: Origin;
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

export class Run {
  readonly id = randomBytes(4).toString("hex");
  readonly notes: string[] = [];
  readonly #stopper = new AbortController();
  readonly signal = this.#stopper.signal;
  /** Never rejects. */
  readonly outcome: Promise<Outcome>;
  readonly callId: string;
  readonly detached: boolean;
  readonly #watchers = new Set<() => void>();
  role: string;
  model?: string;
  /** What it is queued for. */
  waiting?: string;
  /** The server is loading its model. */
  loading = false;
  progress: Progress = NO_PROGRESS;

  constructor(role: string, call: Call, perform: (run: Run) => Promise<string>) {
    this.role = role;
    this.callId = call.id ?? this.id;
    this.detached = call.origin === "background" || call.origin === "user";
    this.outcome = perform(this).then(
      (text) => ({ ...this.details, text, notes: this.notes }),
      (error) => ({ ...this.details, text: partialAnswer(this.progress), notes: this.notes, error: faultOf(error) }),
    );
  }

  get details(): Details {
    return { run: this.id, role: this.role, model: this.model, turns: this.progress.turns, usage: this.progress.usage };
  }

  update(change: Partial<Pick<Run, "model" | "waiting" | "loading" | "progress">>): void {
    Object.assign(this, change);
    for (const watcher of this.#watchers) watcher();
  }

  /** Calls `watcher` after every change. */
  watch(watcher: () => void): void {
    this.#watchers.add(watcher);
  }

  stop(why = "the user stopped it."): void {
    this.#stopper.abort(new Failure("ABORTED", why));
  }

  /** Stops the run when `signal` does. */
  follow(signal: AbortSignal | undefined): void {
    if (!signal) return;
    if (signal.aborted) this.stop();
    const stop = (): void => this.stop();
    setMaxListeners(0, signal); // all the calls of one turn share it
    signal.addEventListener("abort", stop);
    void this.outcome.then(() => signal.removeEventListener("abort", stop));
  }
}
