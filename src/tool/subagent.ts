/** The subagent tool. */
import { StringEnum, type TextContent } from "@earendil-works/pi-ai";
import type { ExtensionContext, MessageUpdateEvent, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type TSchema, Type } from "typebox";
import type { Details } from "../core/run-view.ts";
import { findEntry, listRoles } from "../roles/find.ts";
import { isValidTask } from "../run/call.ts";
import { fittedReply, replyCap } from "../run/reply.ts";
import type { Runs } from "../run/runs.ts";
import type { Setup, Setups } from "../run/scope.ts";
import { type Arguments, mendArguments } from "./arguments.ts";

export const TOOL = "subagent";

export function subagentTool(names: string[], runs: Runs, setups: Setups): ToolDefinition<TSchema, Details> {
  return {
    name: TOOL,
    label: "Subagent",
    description: "Delegate a task and get only the answer. The agent cannot see this chat: give it all it needs.",
    parameters: Type.Object({ agent: StringEnum(names), task: Type.String() }),
    exposure: names.length > 0 ? "direct" : "hidden",

    prepareArguments(raw): Arguments & { unlisted?: string } {
      const { agent, task } = mendArguments(raw);
      const name = findEntry(setups.current.catalog, agent)?.name;
      if (name && names.includes(name)) return { agent: name, task };
      // Pi's own refusal would have no code and no details. So this passes Pi's check, and the pipeline refuses it.
      return { agent: names[0] ?? "", task, unlisted: agent };
    },

    async execute(id, params, signal, onUpdate, ctx) {
      const { agent, task, unlisted } = params as Arguments & { unlisted?: string };
      const call = { agent: unlisted ?? agent, task, id };
      const setup = setups.current;
      // A background call that is bound to be refused is refused now, not in a later message.
      const role = listRoles(setup.catalog, "program").find(({ name }) => name === call.agent);
      if (role?.background && isValidTask(task) && !setup.settings.blocker) {
        const { details } = runs.start({ ...call, origin: "background" }, setup);
        return { content: asContent(`Started as run ${details.run}. Its answer will arrive as a message.`), details };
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
    },
  };
}

/** Watches the parent write a call, so that the child can boot meanwhile. */
export function anticipateCall({ assistantMessageEvent: update }: MessageUpdateEvent, runs: Runs, setup: Setup): void {
  if (update.type !== "toolcall_delta" && update.type !== "toolcall_end") return;
  const call = update.partial.content[update.contentIndex];
  if (call?.type !== "toolCall" || call.name !== TOOL) return;
  const { agent, task } = mendArguments(call.arguments);
  // Until another argument follows it, `scout` may be the start of `scout-2`.
  if (update.type === "toolcall_delta" && (!task || Object.values(call.arguments).at(-1) === agent)) return;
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
