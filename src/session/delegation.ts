/** The wiring of a session's runs: which of Pi's events goes where, from the first call or command on. */
import type { ToolCall } from "@earendil-works/pi-ai";
import type { SessionShutdownEvent } from "@earendil-works/pi-coding-agent";
import { createService, type SubagentService } from "../api/service.ts";
import { canWrite } from "../core/tools.ts";
import { isDisposed } from "../host/disposal.ts";
import { noteWriter } from "../isolation/changes.ts";
import { Runs } from "../run/runs.ts";
import { printable } from "../text/printable.ts";
import type { Executors } from "../tool/offer.ts";
import { Outbox } from "../tool/outbox.ts";
import { executeSubagentRuns } from "../tool/runs.ts";
import { anticipateCall, executeSubagent } from "../tool/subagent.ts";
import { type Commands, createCommands } from "../ui/commands.ts";
import type { CommandContext } from "../ui/context.ts";
import { openPaneIfWanted } from "../ui/pane/wanted.ts";
import { deliverToUser } from "../ui/sub.ts";
import { showWidget } from "../ui/widget.ts";
import { openAccounts } from "./accounts.ts";
import { beginReload, type Link } from "./link.ts";

export interface Delegation extends Executors {
  runs: Runs;
  commands: Commands;
  service: SubagentService;
  anticipate(call: ToolCall, isComplete: boolean): void;
  /** Stops the runs, but for those that outlive a reload, and returns what to tell the user of them. */
  close(reason: SessionShutdownEvent["reason"]): Promise<string | undefined>;
}

export function startDelegation(
  parts: Omit<CommandContext, "runs" | "panel"> & { link: Link },
  onBackground: () => void,
): Delegation {
  const { pi, ctx, host, setups, link } = parts;
  const runs = new Runs(host);
  const accounts = openAccounts(pi, ctx, host, setups);
  runs.onStart((run) => accounts.keep(run, () => runs.has(run)));
  runs.onStart((run) => showWidget(run, runs, ctx));
  const context = { pi, ctx, host, runs, setups, panel: link };
  runs.onStart((run) => deliverToUser(run, context));
  runs.onStart((run) => (run.origin === "background" ? onBackground() : run.detached.then(onBackground)));
  runs.onStart((run) => openPaneIfWanted(run, context));
  const outbox = new Outbox(pi, ctx, runs, setups);

  pi.on("tool_execution_end", ({ toolName }, { cwd }) => {
    if (canWrite([toolName])) noteWriter(cwd);
  });
  pi.on("turn_end", () => runs.endTurn());
  pi.on("before_provider_request", async (_event, { model, signal }) => {
    await runs.parentCache.beforeParentRequest(model?.id, signal);
  });
  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") host.warn(...runs.parentCache.afterParentReply(message.usage));
  });

  return {
    runs,
    subagent: executeSubagent(runs, setups),
    subagentRuns: executeSubagentRuns(runs, outbox),
    commands: createCommands(context),
    service: createService(host, runs, setups),
    anticipate: (call, isComplete) => anticipateCall(call, isComplete, runs, setups.current),
    async close(reason) {
      if (reason === "reload") beginReload(link, runs.handOn());
      const stopped = runs.running;
      outbox.pause();
      await runs.close();
      if (reason !== "reload") accounts.close(runs.views.map(({ run }) => run));
      if (isDisposed(ctx)) return undefined;
      outbox.flush();
      const lines = await Promise.all(
        stopped.map(async ({ outcome }) => {
          const { role, run, notes } = await outcome;
          return [`${role}, run ${run}, was stopped because its session ended.`, ...notes];
        }),
      );
      return printable(lines.flat().join("\n"));
    },
  };
}
