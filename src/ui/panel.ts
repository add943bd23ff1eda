/** `/subagents`: the runs, live, and the keys that steer them. */
import { rmSync } from "node:fs";
import { type KeybindingsManager, keyHint, rawKeyHint, type Theme } from "@earendil-works/pi-coding-agent";
import {
  type Component,
  type Focusable,
  Input,
  matchesKey,
  type TUI,
  truncateToWidth,
  wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import { listRoles } from "../roles/find.ts";
import { conversationsOf } from "../run/conversations.ts";
import { isLocked } from "../run/locks.ts";
import type { Parent } from "../run/parent.ts";
import { readRecords } from "../run/records.ts";
import type { Run, RunView } from "../run/run.ts";
import { oneLine } from "../text/printable.ts";
import { figures, joined, runRow, TICK_MS } from "./format.ts";
import { show } from "./output.ts";
import { runTable, usageTable } from "./table.ts";
import { transcriptRows } from "./transcript.ts";

const MAX_USAGE_ROWS = 4;

export async function showRuns(parent: Parent): Promise<void> {
  const { ctx, runs } = parent;
  const earlier = readRecords(ctx.cwd).filter(({ run }) => !runs.viewOf(run));
  if (ctx.mode === "tui")
    return ctx.ui.custom(
      (tui, theme, keys, done) => new Panel({ parent, earlier, tui, theme, keys, close: () => done(undefined) }),
    );
  const views = [...earlier, ...runs.views];
  return show(
    ctx,
    views.length > 0 ? [...runTable(views), "", ...usageTable(runs.views)].join("\n").trim() : "No runs yet.",
  );
}

interface Host {
  parent: Parent;
  /** From the records of other sessions. */
  earlier: RunView[];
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
  /** Or Page Up would scroll the conversation behind it. */
  readonly capturesViewportInput = true;
  readonly #host: Host;
  readonly #timer: NodeJS.Timeout;
  #selected?: string;
  /** The first row of the open transcript. Infinity follows its end. */
  #scroll?: number;
  #lastScroll = 0;
  #input?: Input;
  #notice = "";

  constructor(host: Host) {
    this.#host = host;
    this.#timer = setInterval(() => host.tui.requestRender(), TICK_MS);
  }

  dispose(): void {
    clearInterval(this.#timer);
  }

  invalidate(): void {}

  render(width: number): string[] {
    const { theme } = this.#host;
    const rows = this.#rows();
    const row = this.#current(rows);
    const inner = Math.max(1, width - 2);
    const body = row?.view && this.#scroll !== undefined ? this.#transcript(row.view, inner) : this.#list(rows, row);
    if (this.#input) this.#input.focused = this.focused;
    const foot = this.#input?.render(inner) ?? [theme.fg("warning", this.#notice)];
    const lines = [...body, ...foot, ...wrapTextWithAnsi(this.#hints(row), inner)];
    const border = theme.fg("border", "─".repeat(width));
    return [border, ...lines.map((line) => truncateToWidth(` ${line}`, width, "…")), border];
  }

  handleInput(data: string): void {
    const { keys, tui, close } = this.#host;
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
    else if (keys.matches(data, "tui.select.confirm") && row?.view) this.#scroll = Number.POSITIVE_INFINITY;
    else if (matchesKey(data, "m") && run) this.#compose(run);
    else if (matchesKey(data, "s")) run?.stop();
    else if (matchesKey(data, "r") && row) this.#reset(row.role);
    tui.requestRender();
  }

  /** The newest run first. */
  #rows(): Row[] {
    const { parent, earlier } = this.#host;
    const runs = [...earlier, ...parent.runs.views].reverse().map((view) => ({ id: view.run, role: view.role, view }));
    const persistent = listRoles(parent.catalog, "user").filter(
      ({ name, session }) => session === "persistent" && conversationsOf(parent.ctx, name).length > 0,
    );
    return [...runs, ...persistent.map(({ name }) => ({ id: `role ${name}`, role: name }))];
  }

  /** The selection stays on its run when a new one comes in above it. */
  #current(rows: Row[]): Row | undefined {
    const row = rows.find(({ id }) => id === this.#selected) ?? rows[0];
    this.#selected = row?.id;
    return row;
  }

  #running(row: Row | undefined): Run | undefined {
    return this.#host.parent.runs.running.find(({ id }) => id === row?.id);
  }

  #height(): number {
    return Math.max(3, this.#host.tui.terminal.rows - 14);
  }

  #list(rows: Row[], current: Row | undefined): string[] {
    const { theme, parent } = this.#host;
    const usage = usageTable(parent.runs.views);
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
    // Where not all fit, the selected role's come first.
    const totals = usage.toSorted(
      (a, b) => Number(b.includes(` ${current?.role} on `)) - Number(a.includes(` ${current?.role} on `)),
    );
    const room = Math.max(MAX_USAGE_ROWS, this.#height() - shown.length);
    return [
      heading,
      ...shown,
      "",
      ...(usage.length > room ? totals : usage).slice(0, room).map((line) => theme.fg("muted", line)),
    ];
  }

  #transcript(view: RunView, width: number): string[] {
    const { theme } = this.#host;
    const rows = transcriptRows(view, theme, width);
    const height = this.#height();
    this.#lastScroll = Math.max(0, rows.length - height);
    const first = Math.min(this.#scroll ?? 0, this.#lastScroll);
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
      row && conversationsOf(this.#host.parent.ctx, row.role).length > 0 && rawKeyHint("r", "reset"),
      keyHint("tui.select.cancel", open ? "back" : "close"),
    ];
    return hints.filter(Boolean).join("  ");
  }

  #move(by: number, rows: Row[], current: Row | undefined): void {
    if (this.#scroll !== undefined) {
      const first = Math.max(0, Math.min(this.#scroll, this.#lastScroll) + by);
      this.#scroll = first >= this.#lastScroll ? Number.POSITIVE_INFINITY : first;
    } else if (current) this.#selected = rows[Math.max(0, Math.min(rows.indexOf(current) + by, rows.length - 1))]?.id;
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
    const files = conversationsOf(this.#host.parent.ctx, role);
    if (files.some(isLocked)) this.#notice = `${role} is at work. Stop it first.`;
    else if (files.length > 0) {
      for (const file of files) rmSync(file, { force: true });
      this.#notice = `${role} starts afresh.`;
    }
  }
}
