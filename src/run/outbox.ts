/** Brings each background answer to the parent, once: between its turns, or by waking it. */
import type { BoundaryResult, BoundaryState } from "@earendil-works/pi-coding-agent";
import { type AnswerMessage, answerMessage } from "./message.ts";
import type { Parent } from "./parent.ts";
import type { Outcome, Run } from "./run.ts";

/** Answers that end this close together wake the parent once. */
const TOGETHER_MS = 500;

export class Outbox {
  /** The ids of all the background runs of this session. */
  readonly ids = new Set<string>();
  readonly #parent: Parent;
  readonly #ready = new Map<string, Outcome>();
  #timer?: NodeJS.Timeout;
  /** After Esc the user wants quiet, and gets it for the answers that were ready by then. */
  #hushed = false;

  constructor(parent: Parent) {
    this.#parent = parent;
    parent.runs.onStart((run) => {
      if (run.origin !== "background") return;
      this.ids.add(run.id);
      void run.outcome.then((outcome) => {
        this.#ready.set(run.id, outcome);
        this.#hushed = false;
        this.#soon();
      });
    });
  }

  get running(): Run[] {
    return this.#parent.runs.running.filter(({ id }) => this.ids.has(id));
  }

  /** Takes the answers that are ready. They will not be delivered again. */
  collect(ids = [...this.#ready.keys()], sharers = 1): AnswerMessage[] {
    const outcomes = ids.flatMap((id) => this.#ready.get(id) ?? []);
    const cap = this.#parent.cap(outcomes.length * sharers);
    for (const { run } of outcomes) this.#ready.delete(run);
    return outcomes.map((outcome) => answerMessage(`[${outcome.role}, run ${outcome.run}]`, outcome, cap));
  }

  /** At the end of a turn of the parent's. */
  attach({ entries, outcome }: BoundaryState): BoundaryResult | undefined {
    if (outcome !== "completed" || this.#ready.size === 0) return undefined;
    const answers = this.collect().map((message) => ({ type: "custom_message" as const, ...message }));
    return { entries: [...entries, ...answers], continue: true };
  }

  /** Without a UI, Pi quits once the parent has settled, so this is the last chance. */
  async beforeSettle(event: BoundaryState): Promise<BoundaryResult | undefined> {
    if (!this.#parent.ctx.hasUI && event.outcome === "completed") await this.#parent.runs.waitFor(this.running);
    return this.attach(event);
  }

  settled(aborted: boolean): void {
    this.#hushed = aborted;
    if (this.#ready.size > 0) this.#soon();
  }

  /** The session is ending: a parent that is resumed should not wait for these. */
  close(): void {
    clearTimeout(this.#timer);
    this.#deliver(false);
  }

  #soon(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      if (this.#ready.size === 0) return;
      // Pi can be busy outside any turn, as when it compacts.
      if (!this.#parent.ctx.isIdle()) return this.#soon();
      this.#deliver(!this.#hushed && [...this.#ready.values()].some(({ error }) => error?.code !== "ABORTED"));
    }, TOGETHER_MS);
  }

  #deliver(wake: boolean): void {
    const messages = this.collect();
    for (const message of messages)
      this.#parent.pi.sendMessage(message, { triggerTurn: wake && message === messages.at(-1) });
  }
}
