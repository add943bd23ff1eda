/** Above the editor: the runs that have no card, while there are any. */
import type { Parent } from "../run/parent.ts";
import type { RunView } from "../run/run.ts";
import { lines, runRow, TICK_MS } from "./format.ts";

const KEY = "pi-subagent";
const MAX_ROWS = 5;

export function showWidget({ ctx, runs }: Parent): void {
  const views = (): RunView[] => runs.running.filter(({ origin }) => origin !== "tool").map(({ view }) => view);
  runs.onStart(async (run) => {
    if (run.origin === "tool" || ctx.mode !== "tui") return;
    ctx.ui.setWidget(KEY, (tui, theme) => {
      const timer = setInterval(() => tui.requestRender(), TICK_MS);
      const list = lines(() => {
        const all = views();
        const more = all.length > MAX_ROWS ? `${all.length - MAX_ROWS} more · ` : "";
        return [
          ...all.slice(0, MAX_ROWS).map((view) => ` ${runRow(view, theme)}`),
          theme.fg("dim", ` ${more}/subagents to steer`),
        ];
      });
      return { ...list, dispose: () => clearInterval(timer) };
    });
    await run.outcome;
    if (views().length === 0) ctx.ui.setWidget(KEY, undefined);
  });
}
