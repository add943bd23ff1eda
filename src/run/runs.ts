/** The runs of one session: those that are going, and what is remembered of the others. */
import type { Outcome, Run, RunView } from "./run.ts";

/** Older runs keep their figures and their task. */
const KEPT_TRANSCRIPTS = 50;

export class Runs {
  readonly #running = new Set<Run>();
  readonly #finished: RunView[] = [];
  readonly #onStart = new Set<(run: Run) => void>();
  #waits = 0;

  get running(): Run[] {
    return [...this.#running];
  }

  /** In the order in which they started. */
  get views(): RunView[] {
    return [...this.#finished, ...this.running.map(({ view }) => view)].sort((a, b) => a.startedAt - b.startedAt);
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
    void run.outcome.then(() => {
      this.#running.delete(run);
      this.#finished.push(run.view);
      const old = this.#finished.at(-KEPT_TRANSCRIPTS - 1);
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
