/** `pi --role <role>`: the main Pi takes a role's prompt, model, thinking and tools. */
import type {
  ExtensionAPI,
  ExtensionContext,
  NormalizedBuildSystemPromptOptions,
} from "@earendil-works/pi-coding-agent";
import { enforceGuards } from "../child/features/guards.ts";
import { setTemperature } from "../child/features/temperature.ts";
import { loadOwnTools } from "../child/start.ts";
import { formatError, RunError, toErrorData } from "../core/errors.ts";
import type { Agent } from "../core/role.ts";
import { ASK_PARENT, covers } from "../core/tools.ts";
import { fail } from "../host/output.ts";
import { candidates, resolveModel } from "../models/resolve.ts";
import { findRole } from "../roles/find.ts";
import type { Host, Setup } from "../run/scope.ts";
import { oneLine } from "../text/printable.ts";

/** Returns what to do before each prompt. With `keepModel`, the user's later choice of model stands. */
export async function actAs(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  host: Host,
  setup: Setup,
  name: string,
  keepModel: boolean,
): Promise<((prompt: NormalizedBuildSystemPromptOptions) => void) | undefined> {
  let role: Agent;
  try {
    const found = findRole(setup.catalog, name, "user");
    const childOnly = (["steps", "worktree", "sandbox", "cwd"] as const).find((key) => found[key]);
    if (childOnly || found.steps)
      throw new RunError("ROLE_INVALID", `\`${childOnly}\` works only in a child. Use /sub ${found.name}.`);
    role = found;
    if (!keepModel) await takeModel(pi, host, setup, role);
  } catch (error) {
    // Without the role, Pi would have more tools than the user asked for, so it refuses every prompt.
    const refuse = (): void => fail(ctx, formatError(toErrorData(error), `--role ${oneLine(name, 64)}`));
    pi.on("input", () => {
      if (ctx.hasUI) refuse();
      return { action: "handled" };
    });
    refuse();
    return undefined;
  }

  if (role.extensions?.length || role.skills?.length) {
    host.warn(`--role does not load the extensions and skills of ${role.name}. Give them with -e and --skill.`);
  }
  const registerOwnTools = await loadOwnTools(pi);
  const ownTools = role.tools.filter((tool) => tool !== ASK_PARENT); // the user is there to be asked
  registerOwnTools(ownTools, { project: { root: ctx.cwd, mayRead: () => true } });
  setTemperature(pi, { role });
  enforceGuards(pi, { role });
  // Again before each prompt, because tools that are registered later, such as MCP's, start out active.
  const limitTools = (): void => {
    const all = pi.getAllTools().map((tool) => tool.name);
    if (role.limitsTools) pi.setActiveTools(all.filter((tool) => role.tools.some((entry) => covers(entry, tool))));
  };
  limitTools();
  return (prompt) => {
    limitTools();
    prompt.appendSystemPrompt = [prompt.appendSystemPrompt, role.body].filter(Boolean).join("\n\n");
    if (prompt.forceSystemPrompt !== undefined) prompt.forceSystemPrompt += `\n\n${role.body}`;
    if (role.contextFiles === false) prompt.contextFiles = [];
  };
}

async function takeModel(pi: ExtensionAPI, host: Host, { settings }: Setup, role: Agent): Promise<void> {
  if (settings.blocker) throw new RunError("ROLE_INVALID", settings.blocker);
  const tries = await Promise.allSettled(
    candidates(role, settings).map((name) => resolveModel(name, role, settings, host)),
  );
  const choice = tries.find((one) => one.status === "fulfilled")?.value;
  if (!choice) throw tries.find((one) => one.status === "rejected")?.reason;
  if (!(await pi.setModel(choice.model))) throw new RunError("AUTH_FAILED", `Run /login ${choice.model.provider}.`);
  if (choice.thinking) pi.setThinkingLevel(choice.thinking);
}
