/** Builds a run's view from what the pipeline reports. Several children can be at work at once. */
import { messageOf } from "../core/errors.ts";
import type { Line, RunView, Spending, StepView } from "../core/run-view.ts";
import { addUsage, NO_USAGE } from "../core/usage.ts";
import type { Progress } from "../process/progress.ts";
import { writePrivate } from "../store/files.ts";
import { answerFile } from "../store/runs.ts";
import { oneLine } from "../text/printable.ts";
import { withoutThinking } from "../text/thinking.ts";
import { type Activity, MAX_TEXT, NO_ACTIVITY, observe, withLine } from "./activity.ts";
import type { RunEvent } from "./scope.ts";

export class Tracker {
  readonly spending: Spending[] = [];
  facts: Pick<RunView, "step" | "model" | "thinking" | "contextWindow" | "isInWorktree"> = {};
  wantsPane = false;
  steps: StepView[] = [];
  /** For each child that can write and is at work: what it has changed so far. */
  readonly diffs = new Map<string, () => Promise<string>>();

  readonly #runId: string;
  /** These two go by the key of a parallel step, and else by "". */
  readonly #children = new Map<string, { activity: Activity; progress?: Progress }>();
  readonly #waits = new Map<string, string>();
  /** That of the child which was heard last, with the lines of all. */
  #activity: Activity;
  #draft = "";
  #lastWriter = "";
  #isLoading = false;
  #earlierTurns = 0;

  constructor(runId: string, task: string) {
    this.#runId = runId;
    this.#activity = withLine(NO_ACTIVITY, "task", task);
  }

  /** Why no child is at work, if the run is waiting for something. */
  get waitReason(): string | undefined {
    const isWorking = [...this.#children.keys()].some((key) => !this.#waits.has(key));
    return isWorking ? undefined : this.#waits.values().next().value;
  }

  get totals(): Pick<RunView, "turns" | "usage"> {
    const going = [...this.#children.values()].flatMap(({ progress }) => progress ?? []);
    return {
      turns: going.reduce((sum, { turns }) => sum + turns, this.#earlierTurns),
      usage: [...going, ...this.spending].reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE),
    };
  }

  get transcript(): Pick<RunView, "lines" | "context" | "speed" | "output"> {
    const { live, context, speed, output } = this.#activity;
    const { lines } = live ? withLine(this.#activity, live.kind, live.text) : this.#activity;
    return { lines, context, speed, output };
  }

  get phase(): string {
    if (this.#isLoading) return "loading the model";
    // A server without a reasoning parser sends thinking as text.
    return this.#draft.trim() && !withoutThinking(this.#draft) ? "thinking" : this.#activity.phase;
  }

  addLine(kind: Line["kind"], text: string): void {
    this.#activity = withLine(this.#activity, kind, text);
  }

  /** Writes a file that is too long for the transcript, and says there where it is. */
  keep(what: string, file: string, text: string): void {
    try {
      this.addLine("note", `${what} is in ${writePrivate(file, text)}`);
    } catch (error) {
      this.addLine("note", `${what} could not be saved: ${messageOf(error)}`);
    }
  }

  take(report: RunEvent): void {
    const known = this.#activity.lines.at(-1);
    this.#take(report);
    if (!report.step) return;
    const { lines } = this.#activity;
    for (const line of lines.slice(known ? lines.lastIndexOf(known) + 1 : 0)) line.step ??= report.step;
  }

  #updateStep(key: string | undefined, facts: Partial<StepView>): void {
    this.steps = this.steps.map((step) => (step.key === key ? { ...step, ...facts } : step));
  }

  #take(report: RunEvent): void {
    const key = report.branch?.key ?? "";
    switch (report.type) {
      case "pane":
        this.wantsPane = true;
        break;
      case "step":
        this.facts.step = report.label;
        this.addLine("note", report.label);
        break;
      case "steps": {
        // The steps of a chain within a chain take its place.
        const at = this.steps.findIndex((step) => step.key === report.step);
        const added = report.steps.map((step) => ({ ...step, state: "to come" }));
        this.steps = at < 0 ? added : this.steps.toSpliced(at, 1, ...added);
        break;
      }
      case "worktree":
        this.facts.isInWorktree = true;
        break;
      case "changes":
        if (report.diff) this.diffs.set(key, report.diff);
        else this.diffs.delete(key);
        break;
      case "step_end":
        this.#updateStep(report.step, {
          state: report.error?.code ?? "done",
          answer: oneLine((report.error?.message ?? report.text).slice(0, MAX_TEXT), 200),
        });
        if (report.isLast || report.text.length <= MAX_TEXT) break;
        this.keep("The whole answer of this step", answerFile(this.#runId, this.spending.length), report.text);
        break;
      case "model":
        this.#updateStep(report.step, { model: report.model, state: "running" });
        this.facts = { ...this.facts, model: report.model, thinking: report.thinking, contextWindow: undefined };
        break;
      case "window":
        this.facts.contextWindow = report.contextWindow;
        break;
      case "wait":
        if (report.reason) this.#waits.set(key, report.reason);
        else this.#waits.delete(key);
        break;
      case "load":
        this.#isLoading = report.isLoading;
        break;
      case "child_start":
        this.#activity = { ...NO_ACTIVITY, lines: this.#activity.lines, context: report.promptTokens };
        this.#children.set(key, { activity: this.#activity });
        break;
      case "child_event":
        this.#observe(key, report);
        break;
      case "child_end":
        this.#earlierTurns += this.#children.get(key)?.progress?.turns ?? 0;
        this.#children.delete(key);
        this.#draft = "";
        this.spending.push(report.spending);
    }
  }

  #observe(key: string, { event, progress, branch }: RunEvent & { type: "child_event" }): void {
    const { lines } = this.#activity;
    const before = { ...(this.#children.get(key)?.activity ?? NO_ACTIVITY), lines };
    let activity = observe(before, event, Date.now());
    // Where the lines of parallel steps alternate, each stretch gets its role's name.
    if (branch && key !== this.#lastWriter && activity.lines !== lines) {
      activity = observe(withLine(before, "note", branch.role), event, Date.now());
      this.#lastWriter = key;
    }
    this.#activity = activity;
    this.#draft = progress.draft;
    this.#children.set(key, { activity, progress });
  }
}
