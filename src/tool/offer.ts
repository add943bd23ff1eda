/** Keeps the parent's tools and its list of roles in step with the roles. While no role changes, neither do they. */
import type { ExtensionAPI, NormalizedBuildSystemPromptOptions, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { TSchema } from "typebox";
import { isOwnExtension } from "../core/paths.ts";
import type { Details } from "../core/run-view.ts";
import { listRoles, roleLine } from "../roles/find.ts";
import type { Runs } from "../run/runs.ts";
import type { Host, Setups } from "../run/scope.ts";
import type { Outbox } from "./outbox.ts";
import { runsTool } from "./runs.ts";
import { subagentTool, TOOL } from "./subagent.ts";

export type CardRenderers = Pick<ToolDefinition<TSchema, Details>, "renderCall" | "renderResult">;

/** Returns a function that registers the tools for the current roles, and adds the list of roles to a prompt. */
export function offerTools(
  pi: ExtensionAPI,
  host: Host,
  runs: Runs,
  setups: Setups,
  outbox: Outbox,
  card: CardRenderers,
): (prompt?: NormalizedBuildSystemPromptOptions) => void {
  let offered = { names: "", hasBackground: false };
  return (prompt) => {
    // If both were registered while extensions load, two tools of one name would stop Pi from starting.
    const owner = pi.getAllTools().find(({ name }) => name === TOOL)?.sourceInfo.path;
    if (owner && !isOwnExtension(owner)) {
      host.warn(
        `${owner} already has a \`${TOOL}\` tool, so this one is off. Disable one of the two with \`pi config\`.`,
      );
      return;
    }
    const roles = listRoles(setups.current.catalog, "program");
    const names = roles.map(({ name }) => name);
    const hasBackground = roles.some((role) => role.background);
    if (names.join() !== offered.names) pi.registerTool({ ...subagentTool(names, runs, setups), ...card });
    if (hasBackground !== offered.hasBackground) pi.registerTool(runsTool(runs, outbox, hasBackground));
    offered = { names: names.join(), hasBackground };

    if (!prompt || !pi.getActiveTools().includes(TOOL)) return;
    const list = roles.map(roleLine).join("\n");
    prompt.sections.subagents = list;
    // If an earlier extension has replaced the whole prompt, Pi ignores the sections.
    if (prompt.forceSystemPrompt !== undefined) prompt.forceSystemPrompt += `\n\n<subagents>\n${list}\n</subagents>`;
  };
}
