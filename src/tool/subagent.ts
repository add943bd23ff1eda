/** What a call of the subagent tool does. */
import type { TextContent, ToolCall } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Details, STARTED } from "../core/run-view.ts";
import { NO_USAGE } from "../core/usage.ts";
import { findEntry, listRoles } from "../roles/find.ts";
import { isValidTask } from "../run/call.ts";
import { readOptions } from "../run/options.ts";
import { fittedReply, replyCap } from "../run/reply.ts";
import type { Run } from "../run/run.ts";
import type { Runs } from "../run/runs.ts";
import type { Setup, Setups } from "../run/scope.ts";
import { type Arguments, mendArguments } from "./arguments.ts";
import { offeredOptions } from "./call-options.ts";
import type { Executors } from "./offer.ts";

export function executeSubagent(runs: Runs, setups: Setups): Executors["subagent"] {
  return async (id, params, signal, onUpdate, ctx) => {
    const { agent, task, unlisted, others = {} } = params as Arguments;
    const setup = setups.current;
    const options = readOptions(others, offeredOptions(setup));
    const call = { agent: unlisted ?? agent, task, options, id };
    // A background call that is bound to be refused is refused now, not in a later message.
    const role = listRoles(setup.catalog, "program").find(({ name }) => name === call.agent);
    const canStart = role && isValidTask(task) && !options.mistake && !setup.settings.blocker;
    if (canStart && (options.background ?? role.background)) {
      return startedResult(runs.start({ ...call, origin: "background" }, setup));
    }

    const cap = replyCap(setup.settings, ctx.getContextUsage(), callsInTurn(ctx));
    const run = runs.start({ ...call, signal, origin: "tool" }, setup);
    let shown: string | undefined;
    run.watch(() => {
      if (run.waitReason === shown || run.isDetached) return;
      shown = run.waitReason;
      onUpdate?.({ content: asContent(shown ?? ""), details: run.details });
    });
    const outcome = await Promise.race([run.detached, run.outcome]);
    if (!outcome) return startedResult(run, " The user has sent it to the background.");
    const content = asContent(fittedReply(outcome, cap));
    return { content, details: run.details, usage: outcome.usage, isError: outcome.error !== undefined };
  };
}

function startedResult({ id, role }: Run, why = ""): { content: TextContent[]; details: Details } {
  const content = asContent(`${STARTED} ${id}.${why} Its answer will arrive as a message.`);
  return { content, details: { run: id, role, turns: 0, usage: NO_USAGE } };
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
