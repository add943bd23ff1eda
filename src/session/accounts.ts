/** What a run leaves behind: its usage in Pi's totals, and its folder. */
import { rmSync } from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../core/errors.ts";
import { isDisposed } from "../host/disposal.ts";
import type { Run } from "../run/run.ts";
import type { Host, Setups } from "../run/scope.ts";
import { dropConversations } from "../store/conversations.ts";
import { listFolder } from "../store/files.ts";
import { moveOlderRuns } from "../store/older-layout.ts";
import { prune } from "../store/prune.ts";
import { DEFAULT_KEEP_DAYS, runFile, saveOwner, saveRecord } from "../store/runs.ts";

export interface Accounts {
  /** After a reload, a run is no longer `isOurs`, and the next copy of the extension keeps it. */
  keep(run: Run, isOurs?: () => boolean): Promise<void>;
  /** The session has ended, and with it these runs. */
  close(runs: string[]): void;
}

export function openAccounts(pi: ExtensionAPI, ctx: ExtensionContext, host: Host, setups: Setups): Accounts {
  const session = host.session.getSessionId();
  const isSaved = host.session.getSessionFile() !== undefined;
  /** A run matters more than what is kept of it. */
  const orWarn = (what: string, work: () => unknown): void => {
    try {
      work();
    } catch (error) {
      host.warn(`${what}: ${messageOf(error)}`);
    }
  };
  const pruneStore = (endingSession?: string): void => {
    const { cwd, settings } = setups.current;
    orWarn("old runs could not be removed", () => prune({ cwd, keepDays: settings.keepRunsDays, endingSession }));
  };
  orWarn("the runs of an earlier release could not be moved to their folders", moveOlderRuns);
  let hasPruned = false;

  return {
    async keep(run, isOurs = () => true) {
      const { cwd, settings } = setups.current;
      // A parent that is not saved leaves nothing behind unasked.
      const keepDays = settings.keepRunsDays ?? (isSaved ? DEFAULT_KEEP_DAYS : 0);
      const owner = { cwd, keepDays, startedAt: Date.now(), pid: process.pid, session };
      orWarn("a run could not be recorded", () => saveOwner(run.id, owner));
      const { text } = await run.outcome;
      if (!isOurs()) return;
      // A tool's result carries its usage itself.
      for (const { role, model, usage } of run.origin === "tool" || isDisposed(ctx) ? [] : run.spending) {
        const [provider = "", ...id] = model.split("/");
        if (usage.totalTokens > 0)
          pi.appendUsage({ kind: "subagent", provider, model: id.join("/"), usage, note: role });
      }
      orWarn("a run could not be recorded", () => saveRecord(run.view, text));
      if (!hasPruned) pruneStore();
      hasPruned = true;
    },

    close(runs) {
      if (!isSaved) {
        dropConversations(host.session);
        for (const file of runs.flatMap((run) => listFolder(runFile(run), /^history\.json$|\.jsonl/)))
          rmSync(file, { force: true });
      }
      pruneStore(session);
    },
  };
}
