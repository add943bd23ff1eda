/** `pi --role <role>`: the main Pi takes a role's prompt, model, thinking and tools. */
import type { NormalizedBuildSystemPromptOptions } from "@earendil-works/pi-coding-agent";
import { setTemperature } from "../child/features/temperature.ts";
import { codeSearchTool, searchIn } from "../child/tools/code-search.ts";
import { gitDiffTool } from "../child/tools/git-diff.ts";
import { CODE_SEARCH, covers } from "../core/tools.ts";
import { Failure, faultOf, formatFault } from "../errors.ts";
import { candidates, resolveModel } from "../models/resolve.ts";
import { findRole } from "../roles/find.ts";
import type { Role } from "../roles/role.ts";
import type { Parent } from "../run/parent.ts";
import { oneLine } from "../text/printable.ts";
import { fail } from "./output.ts";

export type Shaper = (prompt: NormalizedBuildSystemPromptOptions) => void;

/** Returns what to do before each prompt. With `keepModel`, the user's later choice of model stands. */
export async function actAs(parent: Parent, name: string, keepModel: boolean): Promise<Shaper | undefined> {
  const { pi, ctx } = parent;
  let role: Role;
  try {
    role = findRole(parent.catalog, name, "user");
    const childOnly = (["steps", "worktree", "sandbox", "cwd"] as const).find((key) => role[key]);
    if (childOnly) throw new Failure("ROLE_INVALID", `\`${childOnly}\` works only in a child. Use /sub ${role.name}.`);
    if (!keepModel) await takeModel(parent, role);
  } catch (error) {
    // Going on without the role would be going on with more tools than the user asked for.
    const refuse = (): void => fail(ctx, formatFault(faultOf(error), `--role ${oneLine(name, 64)}`));
    pi.on("input", () => {
      if (ctx.hasUI) refuse();
      return { action: "handled" };
    });
    return void refuse();
  }

  if (role.extensions?.length || role.skills?.length) {
    parent.warn(`--role does not load the extensions and skills of ${role.name}. Give them with -e and --skill.`);
  }
  if (role.tools.includes("git_diff")) pi.registerTool(gitDiffTool);
  if (role.tools.includes(CODE_SEARCH) && !pi.getAllTools().some((tool) => tool.name === CODE_SEARCH)) {
    pi.registerTool(codeSearchTool(searchIn({ root: ctx.cwd, mayRead: () => true })));
  }
  if (role.temperature !== undefined) setTemperature(pi, role.temperature);
  // Tools that come later, such as MCP's and ours, would be active.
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

async function takeModel({ pi, ctx, settings }: Parent, role: Role): Promise<void> {
  if (settings.blocker) throw new Failure("ROLE_INVALID", settings.blocker);
  const tries = await Promise.allSettled(
    candidates(role, settings).map((name) => resolveModel(name, role, settings, ctx)),
  );
  const choice = tries.find((one) => one.status === "fulfilled")?.value;
  if (!choice) throw tries.find((one) => one.status === "rejected")?.reason;
  if (!(await pi.setModel(choice.model))) throw new Failure("AUTH_FAILED", `Run /login ${choice.model.provider}.`);
  if (choice.thinking) pi.setThinkingLevel(choice.thinking);
}
