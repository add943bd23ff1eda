/** The subagent tool, and the list of roles beside it: all that the parent's model sees of this package. */

import { StringEnum } from "@earendil-works/pi-ai";
import type { NormalizedBuildSystemPromptOptions, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type TSchema, Type } from "typebox";
import { findEntry, listRoles } from "../roles/find.ts";
import { roleLine } from "../roles/line.ts";
import { fittedReply } from "../run/answers.ts";
import type { Parent } from "../run/parent.ts";
import type { Details } from "../run/run.ts";
import { isSound } from "../run/task.ts";
import { type Arguments, mendArguments } from "./arguments.ts";
import { asContent, callsInTurn } from "./turn.ts";

export const TOOL = "subagent";

export function addRoleList(parent: Parent, options: NormalizedBuildSystemPromptOptions): void {
  if (!parent.pi.getActiveTools().includes(TOOL)) return;
  const list = listRoles(parent.catalog, "program").map(roleLine).join("\n");
  options.sections.subagents = list;
  // An extension before this one has replaced the whole prompt, and Pi then ignores the sections.
  if (options.forceSystemPrompt !== undefined) options.forceSystemPrompt += `\n\n<subagents>\n${list}\n</subagents>`;
}

export function subagentTool(parent: Parent, names: string[]): ToolDefinition<TSchema, Details> {
  return {
    name: TOOL,
    label: "Subagent",
    description: "Delegate a task and get only the answer. The agent cannot see this chat: give it all it needs.",
    parameters: Type.Object({ agent: StringEnum(names), task: Type.String() }),
    exposure: names.length > 0 ? "direct" : "hidden",

    prepareArguments(raw): Arguments & { unlisted?: string } {
      const { agent, task } = mendArguments(raw);
      const name = findEntry(parent.catalog, agent)?.name;
      if (name && names.includes(name)) return { agent: name, task };
      // Pi's own refusal would have no code and no details. This passes its check, and the pipeline refuses it.
      return { agent: names[0] ?? "", task, unlisted: agent };
    },

    async execute(id, params, signal, onUpdate) {
      const { agent, task, unlisted } = params as Arguments & { unlisted?: string };
      const call = { agent: unlisted ?? agent, task, id };
      // A call that will be refused is refused at once.
      const role = listRoles(parent.catalog, "program").find(({ name }) => name === call.agent);
      if (role?.background && isSound(task) && !parent.settings.blocker) {
        const { details } = parent.start({ ...call, origin: "background" });
        return { content: asContent(`Started as run ${details.run}. Its answer will arrive as a message.`), details };
      }

      const cap = parent.cap(callsInTurn(parent));
      const run = parent.start({ ...call, signal, origin: "tool" });
      let said: string | undefined;
      run.watch(() => {
        if (run.waiting !== said) onUpdate?.({ content: asContent(run.waiting ?? ""), details: run.details });
        said = run.waiting;
      });
      const outcome = await run.outcome;
      return {
        content: asContent(fittedReply(outcome, cap)),
        details: run.details,
        usage: outcome.usage,
        isError: outcome.error !== undefined,
      };
    },
  };
}
