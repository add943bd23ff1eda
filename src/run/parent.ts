/** The parent's session, as the pipeline sees it: its settings, its roles and its runs. */

import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { lazy } from "../lazy.ts";
import { OLLAMA } from "../ollama/provider.ts";
import { isWithin, packagePath } from "../paths.ts";
import type { Surroundings } from "../roles/admit.ts";
import { type Catalog, loadCatalog } from "../roles/catalog.ts";
import type { DraftCache } from "../roles/discover.ts";
import { findEntry } from "../roles/find.ts";
import { formatProblem, type Role } from "../roles/role.ts";
import { judgeTrust, type Trust } from "../roles/trust.ts";
import { readSettings, type ServerLimits, type Settings, userSettings } from "../settings.ts";
import { oneLine } from "../text/printable.ts";
import { replyCap } from "./reply.ts";
import { type Call, Run } from "./run.ts";
import { Runs } from "./runs.ts";
import { Standby } from "./standby.ts";

export const pipeline = lazy(() => import("./pipeline.ts"));

const ENDED = "the parent's session ended.";

export class Parent {
  readonly pi: ExtensionAPI;
  readonly ctx: ExtensionContext;
  readonly trustOf: (folder: string) => Trust;
  readonly #notify: (text: string) => void;
  readonly #told = new Set<string>();
  readonly #drafts: DraftCache = new Map();
  readonly standby = new Standby();
  /** The tool calls of this turn that have been seen, and whether each has yet to start. */
  readonly #expected = new Map<string, boolean>();
  readonly runs = new Runs();
  #closed = false;
  settings!: Settings;
  around!: Surroundings;
  catalog!: Catalog;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, notify: (text: string) => void) {
    this.pi = pi;
    this.ctx = ctx;
    this.#notify = notify;
    this.trustOf = judgeTrust(ctx);
    this.look();
  }

  /** Reads the settings and the roles again, and tells the user of new problems. With "quietly", the caller does. */
  look(manner: "aloud" | "quietly" = "aloud"): void {
    const { pi, ctx } = this;
    this.settings = readSettings(pi.getSettings(), userSettings(), ctx.cwd);
    const tools = pi.getAllTools();
    const onDemand = tools.filter(({ exposure }) => exposure === "codemode" || exposure === "deferred");
    this.around = {
      cwd: ctx.cwd,
      settings: this.settings,
      installedTools: tools.map(({ name }) => name),
      usableTools: [...pi.getActiveTools(), ...onDemand.map(({ name }) => name)],
    };
    this.catalog = loadCatalog(this.around, this.trustOf, this.#drafts);
    // A bundled role that a read-only parent cannot use is nothing for the user to mend.
    const problems = this.catalog.problems.filter(
      ({ file, severity }) => severity !== "off" && !isWithin(file, packagePath("agents")),
    );
    const texts = [...this.settings.problems, ...problems.map(formatProblem)];
    if (manner === "aloud") this.warn(...texts);
    else for (const text of texts) this.#told.add(text);
  }

  /** The user hears of each thing once. */
  warn(...texts: string[]): void {
    if (this.#closed) return; // Pi throws at any use of an ended session
    const news = texts.filter((text) => !this.#told.has(text));
    for (const text of news) this.#told.add(text);
    const more = news.length > 8 ? [`${news.length - 8} more: see /subagents roles`] : [];
    if (news.length > 0) this.#notify([...news.slice(0, 8), ...more].map((text) => `pi-subagent: ${text}`).join("\n"));
  }

  /** The most that each of this many answers may add to the conversation now. */
  cap(answers: number): number {
    return replyCap(this.settings.maxReplyTokens, this.ctx.getContextUsage(), answers);
  }

  serverLimits(provider: string): ServerLimits {
    const { servers = {} } = this.settings;
    const ours = provider === OLLAMA && !this.ctx.modelRegistry.getProvider("ollama");
    return servers[provider] ?? (ours ? servers.ollama : undefined) ?? {};
  }

  /** The parent's model, unless the parent is idle or waits for a child. */
  modelAtWork(): Model<Api> | undefined {
    return this.runs.awaited || this.ctx.isIdle() ? undefined : this.ctx.model;
  }

  /** Boots the child for a call that is still being written. If that fails, the call itself will say why. */
  expect(callId: string, role: Role): void {
    if (this.#expected.has(callId)) return;
    this.#expected.set(callId, true);
    const wanted = (): boolean => this.#expected.get(callId) === true;
    pipeline()
      .then(({ anticipate }) => anticipate(this, role, callId, wanted))
      .catch(() => {});
  }

  /** Sends away the children whose calls never came. */
  endTurn(): void {
    for (const [callId, pending] of this.#expected) if (pending) this.standby.drop(callId);
    this.#expected.clear();
  }

  start(call: Call): Run {
    const name =
      (call.inline ? undefined : findEntry(this.catalog, call.agent)?.name) ?? (oneLine(call.agent, 64) || "subagent");
    const run = new Run(name, call, async (started) => (await pipeline()).perform(this, call, started));
    if (call.id) this.#expected.set(call.id, false);
    this.runs.add(run);
    void run.outcome.then(() => this.standby.drop(run.callId));
    if (this.#closed) run.stop(ENDED);
    return run;
  }

  /** Settles once no child is left. */
  async close(): Promise<void> {
    this.#closed = true;
    this.endTurn();
    const { running } = this.runs;
    for (const run of running) run.stop(ENDED);
    await this.runs.waitFor(running);
    await this.standby.settled();
  }
}
