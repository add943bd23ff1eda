/** What the terminal shows of runs: their cards, the widget above the editor, and the panel. */
import { load, shared } from "../../kernel/concurrency.ts";
import type { Feature } from "../../kernel/feature.ts";
import { PANEL_KEY } from "./key.ts";

const terminal = shared("terminal", () => ({ isReloading: false }));

const feature: Feature = {
  name: "panel",
  needs: ["changes", "commands", "conversations", "records", "transcript"],
  subcommands: {
    "": { usage: "", about: "opens the panel of runs", load: async () => (await import("./panel.ts")).panelCommand },
  },
  async onLoad(pi, entry) {
    pi.registerShortcut(PANEL_KEY, {
      description: "Answer a subagent's dialog, or show the runs",
      async handler(ctx) {
        const session = await entry.use(ctx);
        await (await load(() => import("./panel.ts"))).answerOrShowRuns(session);
      },
    });
    pi.on("session_shutdown", ({ reason }, { mode }) => {
      terminal.isReloading = reason === "reload" && mode === "tui";
    });
    if (terminal.isReloading) await (await load(() => import("./card.ts"))).registerEarlierCards(pi);
  },
  onSession: { when: ({ ctx }) => ctx.mode === "tui", load: async () => (await import("./card.ts")).drawCards },
  onFirstUse: { when: ({ ctx }) => ctx.mode === "tui", load: async () => (await import("./widget.ts")).showWidgets },
};

export default feature;
