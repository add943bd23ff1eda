/** Above the editor: the runs that have no card, while there are any. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { RunView } from "../core/run-view.ts";
import { isDisposed } from "../host/disposal.ts";
import type { Run } from "../run/run.ts";
import type { Runs } from "../run/runs.ts";
import { lines, runRow, TICK_MS } from "./format.ts";

const KEY = "pi-subagent";
const MAX_ROWS = 5;

export async function showWidget(run: Run, runs: Runs, ctx: ExtensionContext): Promise<void> {
  if (run.origin === "tool") await Promise.race([run.detached, run.outcome]);
  if (run.origin === "tool" || isDisposed(ctx) || ctx.mode !== "tui") return;
  const views = (): RunView[] => runs.running.filter(({ origin }) => origin !== "tool").map(({ view }) => view);
  ctx.ui.setWidget(KEY, (tui, theme) => {
    const timer = setInterval(() => tui.requestRender(), TICK_MS);
    const list = lines((width) => {
      const all = views();
      const more = all.length > MAX_ROWS ? `${all.length - MAX_ROWS} more · ` : "";
      const rows = all.slice(0, MAX_ROWS).map((view) => ` ${runRow(view, theme, { width: width - 1, among: all })}`);
      return [...rows, theme.fg("dim", ` ${more}/subagents to steer`)];
    });
    return { ...list, dispose: () => clearInterval(timer) };
  });
  await run.outcome;
  if (views().length === 0 && !isDisposed(ctx)) ctx.ui.setWidget(KEY, undefined);
}
