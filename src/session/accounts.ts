/** What a run leaves behind: its usage in Pi's totals and, if the user wants one, its record. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../core/errors.ts";
import { isDisposed } from "../host/disposal.ts";
import type { Run } from "../run/run.ts";
import type { Host, Setups } from "../run/scope.ts";
import { keepRecord, pruneRecords } from "../store/records.ts";

export function keepAccounts(pi: ExtensionAPI, ctx: ExtensionContext, host: Host, setups: Setups): (run: Run) => void {
  let hasPruned = false;
  return async (run) => {
    const { cwd, settings } = setups.current;
    const { text } = await run.outcome;
    try {
      // A tool's result carries its usage itself.
      for (const { role, model, usage } of run.origin === "tool" || isDisposed(ctx) ? [] : run.spending) {
        const [provider = "", ...id] = model.split("/");
        if (usage.totalTokens > 0)
          pi.appendUsage({ kind: "subagent", provider, model: id.join("/"), usage, note: role });
      }
      if (!settings.keepRunsDays) return;
      keepRecord(run.view, text, cwd, settings.keepRunsDays);
      if (!hasPruned) pruneRecords(cwd, settings.keepRunsDays);
      hasPruned = true;
    } catch (error) {
      host.warn(`a run could not be recorded: ${messageOf(error)}`);
    }
  };
}
