/** The parent's session, as the pipeline sees it: its settings, its roles and its runs. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { lazy } from "../lazy.ts";
import { isWithin, packagePath } from "../paths.ts";
import { type Catalog, loadCatalog } from "../roles/catalog.ts";
import type { DraftCache } from "../roles/discover.ts";
import { findEntry } from "../roles/find.ts";
import { formatProblem } from "../roles/role.ts";
import { judgeTrust, type Trust } from "../roles/trust.ts";
import { readSettings, type Settings, userSettings } from "../settings.ts";
import { oneLine } from "../text/printable.ts";
import { keepAnswer } from "./answers.ts";
import { reply, replyCap } from "./reply.ts";
import { type Call, type Outcome, Run } from "./run.ts";

const pipeline = lazy(() => import("./pipeline.ts"));

export class Parent {
  readonly pi: ExtensionAPI;
  readonly ctx: ExtensionContext;
  readonly trustOf: (folder: string) => Trust;
  readonly #notify: (text: string) => void;
  readonly #told = new Set<string>();
  readonly #drafts: DraftCache = new Map();
  readonly #running = new Set<Run>();
  settings!: Settings;
  catalog!: Catalog;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, notify: (text: string) => void) {
    this.pi = pi;
    this.ctx = ctx;
    this.#notify = notify;
    this.trustOf = judgeTrust(ctx);
  }

  /** Reads the settings and the roles again, and tells the user of new problems. */
  look(): void {
    const { pi, ctx } = this;
    this.settings = readSettings(pi.getSettings(), userSettings(), ctx.cwd);
    const tools = pi.getAllTools();
    const onDemand = tools.filter(({ exposure }) => exposure === "codemode" || exposure === "deferred");
    const around = {
      cwd: ctx.cwd,
      settings: this.settings,
      installedTools: tools.map(({ name }) => name),
      usableTools: [...pi.getActiveTools(), ...onDemand.map(({ name }) => name)],
    };
    this.catalog = loadCatalog(around, this.trustOf, this.#drafts);
    // A bundled role that a read-only parent cannot use is nothing for the user to mend.
    const problems = this.catalog.problems.filter(({ file }) => !isWithin(file, packagePath("agents")));
    this.warn(...this.settings.problems, ...problems.map(formatProblem));
  }

  /** The user hears of each thing once. */
  warn(...texts: string[]): void {
    const news = texts.filter((text) => !this.#told.has(text));
    for (const text of news) this.#told.add(text);
    const more = news.length > 8 ? [`${news.length - 8} more: see /subagents roles`] : [];
    if (news.length > 0) this.#notify([...news.slice(0, 8), ...more].map((text) => `pi-subagent: ${text}`).join("\n"));
  }

  /** The most that each of this many answers may add to the conversation now. */
  cap(answers: number): number {
    return replyCap(this.settings.maxReplyTokens, this.ctx.getContextUsage(), answers);
  }

  reply(outcome: Outcome, cap: number): string {
    return reply(outcome, cap, (text) => keepAnswer(outcome.run, text));
  }

  start(call: Call): Run {
    const name = findEntry(this.catalog, call.agent)?.name ?? (oneLine(call.agent, 64) || "subagent");
    const run = new Run(name, async (started) => (await pipeline()).perform(this, call, started));
    run.follow(call.signal);
    this.#running.add(run);
    void run.outcome.then(() => this.#running.delete(run));
    return run;
  }

  /** Settles once no child is left. */
  async close(): Promise<void> {
    for (const run of this.#running) run.stop("the parent's session ended.");
    await Promise.all([...this.#running].map((run) => run.outcome));
  }
}
