/** All that the parent's model sees of this package: two tools and a list of roles. While no role changes, neither do they. */
import { StringEnum } from "@earendil-works/pi-ai";
import type { ExtensionAPI, NormalizedBuildSystemPromptOptions, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type TSchema, Type } from "typebox";
import { isOwnExtension } from "../core/paths.ts";
import type { Details } from "../core/run-view.ts";
import type { CallOption } from "../core/settings.ts";
import { findEntry, listRoles } from "../roles/find.ts";
import type { Host, Setups } from "../run/scope.ts";
import { findHistory } from "../store/histories.ts";
import { type Arguments, mendArguments } from "./arguments.ts";
import { OPTION_SCHEMAS, offeredOptions } from "./call-options.ts";
import { listForPrompt } from "./role-list.ts";

export const TOOL = "subagent";
export const RUNS_TOOL = "subagent_runs";

const SHORTENED =
  "the list of roles is too long for the parent's context, so it is shortened. Every role can still be called. To choose " +
  'those that the parent sees, set "roles": { "*": { "invocation": "manual" }, "scout": { "invocation": "both" } }.';

export type CardRenderers = Pick<ToolDefinition<TSchema, Details>, "renderCall" | "renderResult">;

/** What the two tools do. That code is loaded at the first call. */
export interface Executors {
  subagent: ToolDefinition<TSchema, Details>["execute"];
  subagentRuns: ToolDefinition["execute"];
}

function roleToResume(others: Record<string, unknown> = {}): string {
  const [, typed] = Object.entries(others).find(([key]) => key.toLowerCase() === "resume") ?? [];
  const [run = ""] = /\b[0-9a-f]{8}\b/.exec(String(typed).toLowerCase()) ?? [];
  return findHistory(run)?.agent ?? "";
}

/** Returns a function that registers the tools for the current roles, and adds the list of roles to a prompt. */
export function offerTools(
  pi: ExtensionAPI,
  host: Host,
  setups: Setups,
  executors: () => Promise<Executors>,
  card?: CardRenderers,
): (prompt?: NormalizedBuildSystemPromptOptions, hasBackgroundRun?: boolean) => void {
  const subagentTool = (
    names: string[],
    isListed: boolean,
    options: CallOption[],
  ): ToolDefinition<TSchema, Details> => ({
    ...card,
    name: TOOL,
    label: "Subagent",
    description: "Delegate a task and get only the answer. The agent cannot see this chat: give it all it needs.",
    parameters: Type.Object({
      agent: isListed ? StringEnum(names) : Type.String(),
      task: Type.String(),
      ...Object.fromEntries(options.map((name) => [name, Type.Optional(OPTION_SCHEMAS[name])])),
    }),
    exposure: names.length > 0 ? "direct" : "hidden",
    prepareArguments(raw): Arguments {
      const { agent, ...rest } = mendArguments(raw);
      // The parent's guards must see the role that will run, which a follow-up need not name.
      const name = (
        findEntry(setups.current.catalog, agent) ?? findEntry(setups.current.catalog, roleToResume(rest.others))
      )?.name;
      if (name && names.includes(name)) return { agent: name, ...rest };
      // Pi's own refusal would have no code and no details. So this passes Pi's check, and the pipeline refuses it.
      return { agent: names[0] ?? "", ...rest, unlisted: agent };
    },
    execute: async (...call) => (await executors()).subagent(...call),
  });

  const runsTool = (isOffered: boolean): ToolDefinition => ({
    name: RUNS_TOOL,
    label: "Subagent runs",
    description: "Check, wait for, message or stop a background run.",
    parameters: Type.Object({
      action: StringEnum(["status", "wait", "send", "stop"]),
      run: Type.Optional(Type.String()),
      message: Type.Optional(Type.String()),
    }),
    exposure: isOffered ? "direct" : "hidden",
    execute: async (...call) => (await executors()).subagentRuns(...call),
  });

  let offered = { schema: "", hasBackground: false };
  let hasHadBackgroundRun = false;
  return (prompt, hasBackgroundRun = false) => {
    hasHadBackgroundRun ||= hasBackgroundRun;
    // If both were registered while extensions load, two tools of one name would stop Pi from starting.
    const owner = pi.getAllTools().find(({ name }) => name === TOOL)?.sourceInfo.path;
    if (owner && !isOwnExtension(owner)) {
      const fix = "Disable one of the two with `pi config`.";
      return host.warn(`${owner} already has a \`${TOOL}\` tool, so this one is off. ${fix}`);
    }
    const roles = listRoles(setups.current.catalog, "program");
    const names = roles.map(({ name }) => name);
    const options = offeredOptions(setups.current);
    const hasBackground =
      hasHadBackgroundRun || options.includes("background") || roles.some((role) => role.background);
    const list = listForPrompt(setups.current.catalog, host.parentModel().model?.contextWindow);
    const schema = names.length > 0 ? JSON.stringify([names, list.isWhole, options]) : "";
    if (schema !== offered.schema) pi.registerTool(subagentTool(names, list.isWhole, options));
    if (hasBackground !== offered.hasBackground) pi.registerTool(runsTool(hasBackground));
    offered = { schema, hasBackground };

    if (!prompt || !pi.getActiveTools().includes(TOOL)) return;
    prompt.sections.subagents = list.text;
    if (!list.isWhole) host.warn(SHORTENED);
    // If an earlier extension has replaced the whole prompt, Pi ignores the sections.
    if (prompt.forceSystemPrompt !== undefined)
      prompt.forceSystemPrompt += `\n\n<subagents>\n${list.text}\n</subagents>`;
  };
}
