/** `/subagents`: the runs, live, and the keys that steer them. */
import { rmSync } from "node:fs";
import {
  type ExtensionContext,
  type KeybindingsManager,
  keyHint,
  rawKeyHint,
  type Theme,
} from "@earendil-works/pi-coding-agent";
import {
  type Component,
  Container,
  type Focusable,
  Input,
  matchesKey,
  ScrollView,
  type TUI,
  truncateToWidth,
  wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import { isLocked } from "../core/concurrency.ts";
import type { RunView } from "../core/run-view.ts";
import { show } from "../host/output.ts";
import type { Catalog } from "../roles/catalog.ts";
import { listRoles } from "../roles/find.ts";
import type { Run } from "../run/run.ts";
import type { Runs } from "../run/runs.ts";
import type { Setup } from "../run/scope.ts";
import { conversationsOf, type ParentSession } from "../store/conversations.ts";
import { readRecords } from "../store/records.ts";
import { oneLine } from "../text/printable.ts";
import { figures, joined, runRow, TICK_MS } from "./format.ts";
import { runTable, usageTable } from "./table.ts";
import { transcriptRows } from "./transcript.ts";

const MAX_USAGE_ROWS = 5;

export async function showRuns(ctx: ExtensionContext, runs: Runs, { catalog }: Setup): Promise<void> {
  const earlier = readRecords(ctx.cwd).filter(({ run }) => !runs.viewOf(run));
  if (ctx.mode === "tui") {
    const sources = { runs, earlier, catalog, session: ctx.sessionManager };
    return ctx.ui.custom(
      (tui, theme, keys, done) => new Panel({ ...sources, tui, theme, keys, close: () => done(undefined) }),
    );
  }
  const views = [...earlier, ...runs.views];
  const tables = [...runTable(views), "", ...usageTable(runs.views)];
  return show(ctx, views.length > 0 ? tables.join("\n").trim() : "No runs yet.");
}

interface PanelOptions {
  runs: Runs;
  /** From the records of other sessions. */
  earlier: RunView[];
  catalog: Catalog;
  session: ParentSession;
  tui: TUI;
  theme: Theme;
  keys: KeybindingsManager;
  close(): void;
}

/** A run or, without `view`, a persistent role's conversation. */
interface Row {
  id: string;
  role: string;
  view?: RunView;
}

class Panel implements Component, Focusable {
  focused = false;
  /** Without this, Page Up would scroll the conversation behind it. */
  readonly capturesViewportInput = true;
  readonly #options: PanelOptions;
  readonly #timer: NodeJS.Timeout;
  #selected?: string;
  /** Set while a transcript is open. It only keeps the position, since the panel is not a scrolling part of Pi's layout. */
  #scroll?: ScrollView;
  #input?: Input;
  #notice = "";

  constructor(options: PanelOptions) {
    this.#options = options;
    this.#timer = setInterval(() => options.tui.requestRender(), TICK_MS);
  }

  dispose(): void {
    clearInterval(this.#timer);
  }

  invalidate(): void {}

  render(width: number): string[] {
    const { theme } = this.#options;
    const rows = this.#rows();
    const row = this.#current(rows);
    const inner = Math.max(1, width - 2);
    const body = row?.view && this.#scroll ? this.#transcript(row.view, this.#scroll, inner) : this.#list(rows, row);
    if (this.#input) this.#input.focused = this.focused;
    const foot = this.#input?.render(inner) ?? [theme.fg("warning", this.#notice)];
    const lines = [...body, ...foot, ...wrapTextWithAnsi(this.#hints(row), inner)];
    const border = theme.fg("border", "─".repeat(width));
    return [border, ...lines.map((line) => truncateToWidth(` ${line}`, width, "…")), border];
  }

  handleInput(data: string): void {
    const { keys, tui, close } = this.#options;
    const rows = this.#rows();
    const row = this.#current(rows);
    const run = this.#running(row);
    const page = this.#height() - 1;
    const moves = {
      "tui.select.up": -1,
      "tui.select.down": 1,
      "tui.select.pageUp": -page,
      "tui.select.pageDown": page,
    } as const;
    const move = (Object.keys(moves) as (keyof typeof moves)[]).find((key) => keys.matches(data, key));
    this.#notice = "";

    if (this.#input) this.#input.handleInput(data);
    else if (move) this.#move(moves[move], rows, row);
    else if (keys.matches(data, "tui.select.cancel") && this.#scroll === undefined) close();
    else if (keys.matches(data, "tui.select.cancel")) this.#scroll = undefined;
    else if (keys.matches(data, "tui.select.confirm") && row?.view)
      this.#scroll = new ScrollView(new Container(), { follow: "end" });
    else if (matchesKey(data, "m") && run) this.#compose(run);
    else if (matchesKey(data, "s")) run?.stop();
    else if (matchesKey(data, "r") && row) this.#reset(row.role);
    tui.requestRender();
  }

  /** The newest run first. */
  #rows(): Row[] {
    const { runs, earlier, catalog, session } = this.#options;
    const runRows = [...earlier, ...runs.views].reverse().map((view) => ({ id: view.run, role: view.role, view }));
    const persistent = listRoles(catalog, "user").filter(
      (role) => role.session === "persistent" && conversationsOf(session, role.name).length > 0,
    );
    return [...runRows, ...persistent.map(({ name }) => ({ id: `role ${name}`, role: name }))];
  }

  /** The selection stays on its run when a new one comes in above it. */
  #current(rows: Row[]): Row | undefined {
    const row = rows.find(({ id }) => id === this.#selected) ?? rows[0];
    this.#selected = row?.id;
    return row;
  }

  #running(row: Row | undefined): Run | undefined {
    return this.#options.runs.running.find(({ id }) => id === row?.id);
  }

  #height(): number {
    return Math.max(3, this.#options.tui.terminal.rows - 14);
  }

  #list(rows: Row[], current: Row | undefined): string[] {
    const { theme, runs } = this.#options;
    const usage = usageTable(runs.views);
    const height = Math.max(3, this.#height() - Math.min(usage.length, MAX_USAGE_ROWS));
    const at = current ? rows.indexOf(current) : 0;
    const first = Math.max(0, Math.min(at - (height >> 1), rows.length - height));
    const shown = rows.slice(first, first + height).map((row) => {
      const text = row.view
        ? runRow(row.view, theme)
        : `↻ ${theme.bold(row.role)} ${theme.fg("dim", "persistent conversation")}`;
      return `${row === current ? theme.fg("accent", "›") : " "} ${text}`;
    });
    const heading = `${theme.bold("Subagents")} ${theme.fg("dim", rows.length > 0 ? `${at + 1}/${rows.length}` : "No runs yet.")}`;
    // If not all the rows of usage fit, those of the selected role come first, below the table's heading.
    const room = Math.max(MAX_USAGE_ROWS, this.#height() - shown.length);
    const rank = (line: string): number => (line === usage[0] || line.includes(` ${current?.role} on `) ? 0 : 1);
    const totals = usage.length > room ? usage.toSorted((a, b) => rank(a) - rank(b)).slice(0, room) : usage;
    return [heading, ...shown, "", ...totals.map((line) => theme.fg("muted", line))];
  }

  #transcript(view: RunView, scroll: ScrollView, width: number): string[] {
    const { theme, tui } = this.#options;
    const rows = transcriptRows(view, theme, width);
    const height = this.#height();
    scroll.updateLayout(rows.length, height, () => tui.requestRender());
    const first = scroll.scrollTop;
    const place = `lines ${first + 1}–${Math.min(rows.length, first + height)} of ${rows.length}`;
    return [
      runRow(view, theme),
      theme.fg("dim", oneLine(joined(place, figures(view), view.thinking, `run ${view.run}`), 200)),
      ...rows.slice(first, first + height),
    ];
  }

  #hints(row: Row | undefined): string {
    if (this.#input) return `${keyHint("tui.select.confirm", "send")}  ${keyHint("tui.select.cancel", "cancel")}`;
    const open = this.#scroll !== undefined;
    const hints = [
      row && rawKeyHint("↑↓", open ? "scroll" : "select"),
      row?.view && !open && keyHint("tui.select.confirm", "transcript"),
      this.#running(row) && `${rawKeyHint("m", "message")}  ${rawKeyHint("s", "stop")}`,
      row && conversationsOf(this.#options.session, row.role).length > 0 && rawKeyHint("r", "reset"),
      keyHint("tui.select.cancel", open ? "back" : "close"),
    ];
    return hints.filter(Boolean).join("  ");
  }

  #move(by: number, rows: Row[], current: Row | undefined): void {
    if (this.#scroll) this.#scroll.scrollBy(by);
    else if (current) this.#selected = rows[Math.max(0, Math.min(rows.indexOf(current) + by, rows.length - 1))]?.id;
  }

  #compose(run: Run): void {
    const input = new Input();
    input.onEscape = () => {
      this.#input = undefined;
    };
    input.onSubmit = (text) => {
      this.#input = undefined;
      if (text.trim())
        this.#notice = run.send(text) ? "Sent: it gets this before its next turn." : "Not sent: the run has ended.";
    };
    this.#input = input;
  }

  #reset(role: string): void {
    const files = conversationsOf(this.#options.session, role);
    if (files.some(isLocked)) this.#notice = `${role} is running. Stop it first.`;
    else if (files.length > 0) {
      for (const file of files) rmSync(file, { force: true });
      this.#notice = `${role} starts afresh.`;
    }
  }
}
