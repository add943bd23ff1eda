/** The runs of one session: those that are going, and what is remembered of the others. */
import type { Outcome, Run, RunView } from "./run.ts";

/** Older runs keep their figures and their task. */
const KEPT_TRANSCRIPTS = 50;

export class Runs {
  readonly #running = new Set<Run>();
  /** By id, in the order in which they started. An ended run leaves only its view, which is small. */
  readonly #all = new Map<string, { view: RunView }>();
  readonly #transcripts: RunView[] = [];
  readonly #onStart = new Set<(run: Run) => void>();
  #waits = 0;

  get running(): Run[] {
    return [...this.#running];
  }

  get views(): RunView[] {
    return [...this.#all.values()].map(({ view }) => view);
  }

  viewOf(id: string): RunView | undefined {
    return this.#all.get(id)?.view;
  }

  /** Whether the parent can do nothing until some run ends. */
  get awaited(): boolean {
    return this.#waits > 0 || this.running.some(({ detached }) => !detached);
  }

  onStart(listener: (run: Run) => void): void {
    this.#onStart.add(listener);
  }

  add(run: Run): void {
    this.#running.add(run);
    this.#all.set(run.id, run);
    void run.outcome.then(() => {
      this.#running.delete(run);
      const { view } = run;
      this.#all.set(run.id, { view });
      const old = this.#transcripts.push(view) > KEPT_TRANSCRIPTS && this.#transcripts.shift();
      if (old) old.lines = old.lines.slice(0, 1);
    });
    for (const listener of this.#onStart) listener(run);
  }

  /** The parent waits for these runs, for `ms` at the most. */
  async waitFor(runs: Run[], ms?: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<Outcome[] | undefined>();
    const timer = ms === undefined ? undefined : setTimeout(resolve, ms);
    void Promise.all(runs.map(({ outcome }) => outcome)).then(resolve);
    this.#waits++;
    await promise;
    this.#waits--;
    clearTimeout(timer);
  }
}
