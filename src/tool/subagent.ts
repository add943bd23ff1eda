/** What a call of the subagent tool does. */
import type { TextContent, ToolCall } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { STARTED } from "../core/run-view.ts";
import { findEntry, listRoles } from "../roles/find.ts";
import { isValidTask } from "../run/call.ts";
import { fittedReply, replyCap } from "../run/reply.ts";
import type { Runs } from "../run/runs.ts";
import type { Setup, Setups } from "../run/scope.ts";
import { type Arguments, mendArguments } from "./arguments.ts";
import type { Executors } from "./offer.ts";

export function executeSubagent(runs: Runs, setups: Setups): Executors["subagent"] {
  return async (id, params, signal, onUpdate, ctx) => {
    const { agent, task, unlisted } = params as Arguments;
    const call = { agent: unlisted ?? agent, task, id };
    const setup = setups.current;
    // A background call that is bound to be refused is refused now, not in a later message.
    const role = listRoles(setup.catalog, "program").find(({ name }) => name === call.agent);
    if (role?.background && isValidTask(task) && !setup.settings.blocker) {
      const { details } = runs.start({ ...call, origin: "background" }, setup);
      return { content: asContent(`${STARTED} ${details.run}. Its answer will arrive as a message.`), details };
    }

    const cap = replyCap(setup.settings, ctx.getContextUsage(), callsInTurn(ctx));
    const run = runs.start({ ...call, signal, origin: "tool" }, setup);
    let shown: string | undefined;
    run.watch(() => {
      if (run.waitReason !== shown) onUpdate?.({ content: asContent(run.waitReason ?? ""), details: run.details });
      shown = run.waitReason;
    });
    const outcome = await run.outcome;
    const content = asContent(fittedReply(outcome, cap));
    return { content, details: run.details, usage: outcome.usage, isError: outcome.error !== undefined };
  };
}

/** Boots the child while the parent is still writing the call. */
export function anticipateCall(call: ToolCall, isComplete: boolean, runs: Runs, setup: Setup): void {
  const { agent, task } = mendArguments(call.arguments);
  // Until another argument follows it, `scout` may be the start of `scout-2`.
  if (!isComplete && (!task || Object.values(call.arguments).at(-1) === agent)) return;
  const name = findEntry(setup.catalog, agent)?.name;
  const role = listRoles(setup.catalog, "program").find((one) => one.name === name);
  if (role) runs.expect(call.id, role, setup);
}

export function asContent(text: string): TextContent[] {
  return [{ type: "text", text }];
}

/** How many tool results will share the parent's free context. */
export function callsInTurn({ sessionManager }: ExtensionContext): number {
  const messages = sessionManager.getBranch().flatMap((entry) => (entry.type === "message" ? entry.message : []));
  const reply = messages.findLast((message) => message.role === "assistant");
  return reply?.content.filter(({ type }) => type === "toolCall").length ?? 1;
}
