/** The words and figures that the card, the widget and the panel share. */
import type { Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { type Component, truncateToWidth } from "@earendil-works/pi-tui";
import { NATIVE_OLLAMA } from "../core/native-ollama.ts";
import type { Line, RunView } from "../core/run-view.ts";
import { oneLine } from "../text/printable.ts";

export const TICK_MS = 250;

export const LINE_STYLES: Record<Line["kind"], [mark: string, color: ThemeColor]> = {
  task: [">", "accent"],
  thinking: ["~", "thinkingText"],
  text: [" ", "text"],
  call: ["→", "toolOutput"],
  edit: [" ", "toolDiffContext"],
  result: ["←", "dim"],
  error: ["✗", "error"],
  note: ["•", "warning"],
};

/** Draws the lines again at every frame. A line wider than the terminal would break Pi's TUI. */
export function lines(draw: (width: number) => readonly string[]): Component {
  return { render: (width) => draw(width).map((line) => truncateToWidth(line, width, "…")), invalidate() {} };
}

export function count(tokens: number): string {
  if (tokens < 1000) return `${Math.round(tokens)}`;
  const [value, unit] = tokens < 1e6 ? [tokens / 1e3, "k"] : [tokens / 1e6, "M"];
  return `${value.toFixed(value < 10 ? 1 : 0)}${unit}`;
}

export function clock({ startedAt, endedAt = Date.now() }: RunView): string {
  return duration(Math.floor((endedAt - startedAt) / 1000));
}

export function duration(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

export function joined(...parts: (string | false | 0 | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

/** The name of the bundled provider means nothing to a user who typed `ollama/…`. */
export function modelLabel(name = ""): string {
  return name.startsWith(`${NATIVE_OLLAMA}/`) ? `${name.slice(NATIVE_OLLAMA.length + 1)} (Ollama)` : name;
}

export function figures(view: RunView): string {
  const { context, contextWindow, speed } = view;
  const used = context > 0 && `${count(context)}${contextWindow ? `/${count(contextWindow)}` : ""} context`;
  return joined(clock(view), used, speed && `${Math.round(speed)} tok/s`);
}

export function stateOf({ step, state, endedAt }: RunView): string {
  return oneLine(step && !endedAt ? `${step}: ${state}` : state, 300);
}

function mark({ endedAt, error }: RunView, theme: Theme): string {
  if (!endedAt) return theme.fg("accent", "●");
  if (error?.code === "QUESTION") return theme.fg("warning", "?");
  return error ? theme.fg("error", "✗") : theme.fg("success", "✓");
}

/** A run on one line, the most telling part first. */
export function runRow(view: RunView, theme: Theme, flag?: string): string {
  const rest = joined(modelLabel(view.model), view.lines[0]?.text);
  return `${mark(view, theme)} ${theme.bold(oneLine(view.role, 64))} ${clock(view)} ${joined(stateOf(view), flag)} ${theme.fg("dim", `· ${oneLine(rest, 300)}`)}`;
}
