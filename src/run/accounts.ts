/** What a run leaves behind: its usage in Pi's totals and, if the user wants one, its record. */
import { messageOf } from "../errors.ts";
import type { Parent } from "./parent.ts";
import { keepRecord, pruneRecords } from "./records.ts";

export function keepAccounts(parent: Parent): void {
  const { pi, ctx } = parent;
  let pruned = false;
  parent.runs.onStart(async (run) => {
    const { text } = await run.outcome;
    const { keepRunsDays } = parent.settings;
    try {
      // A tool's result carries its usage itself.
      for (const { role, model, usage } of run.origin === "tool" ? [] : run.spending) {
        const [provider = "", ...id] = model.split("/");
        if (usage.totalTokens > 0)
          pi.appendUsage({ kind: "subagent", provider, model: id.join("/"), usage, note: role });
      }
      if (!keepRunsDays) return;
      keepRecord(run.view, text, ctx.cwd, keepRunsDays);
      if (!pruned) pruneRecords(ctx.cwd, keepRunsDays);
      pruned = true;
    } catch (error) {
      parent.warn(`a run could not be recorded: ${messageOf(error)}`);
    }
  });
}
