/** Looks up what a role's child needs from the parent's installation, and plans the child. */

import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { CODE_SEARCH, covers, OWN_TOOLS } from "../core/tools.ts";
import { Failure } from "../errors.ts";
import { locate } from "../isolation/worktree.ts";
import type { Choice } from "../models/resolve.ts";
import { providerSources } from "../models/source.ts";
import { isWithin, packagePath, realPath } from "../paths.ts";
import type { Role } from "../roles/role.ts";
import { DELEGATION_TOOLS } from "../roles/tool-names.ts";
import { byLikeness } from "../text/names.ts";
import type { Subject } from "./job.ts";
import { type Plan, planChild } from "./plan.ts";

export async function prepare({
  parent,
  role,
  cwd,
  worktree,
  conversation,
  model,
  thinking,
}: Subject & Choice): Promise<Plan> {
  const { pi, ctx, settings } = parent;
  const named = [...settings.extensions, ...(role.extensions ?? [])];
  const lost = [...named, ...(role.skills ?? [])].find((path) => isAbsolute(path) && !existsSync(path));
  if (lost) throw new Failure("ROLE_INVALID", `${lost} does not exist. Correct it in the role or the settings.`);

  const keyIsPrivate = ctx.modelRegistry.getProviderAuthStatus(model.provider).source === "runtime";
  return planChild({
    model,
    thinking,
    role,
    cwd: worktree ? locate(worktree, cwd) : cwd,
    worktree,
    conversation,
    maxTurns: role.maxTurns ?? settings.maxTurns,
    extensions: [...named, ...toolSources(pi, role), ...(await providerSources(model, ctx))],
    skills: (role.skills ?? []).map((skill) => (isAbsolute(skill) ? skill : installedSkill(pi, skill))),
    trusted: parent.trustOf(cwd) === "trusted",
    apiKey: keyIsPrivate ? await ctx.modelRegistry.getApiKeyForProvider(model.provider) : undefined,
  });
}

/** The extensions behind the role's tools. One that replaces a tool of Pi's, such as `bash`, follows only if named. */
function toolSources(pi: ExtensionAPI, { tools, grounded }: Role): string[] {
  // Other extensions have a `code_search` too. A role that lists it gets theirs, unless it is grounded in this project.
  const isOwn = (tool: string): boolean =>
    OWN_TOOLS.includes(tool) && (tool !== CODE_SEARCH || grounded === true || !pi.getActiveTools().includes(tool));
  const wanted = tools.filter((tool) => !isOwn(tool) && !DELEGATION_TOOLS.includes(tool));
  return wanted.flatMap((entry) => {
    const paths = pi
      .getAllTools()
      .filter(({ name }) => covers(entry, name))
      .map(({ sourceInfo }) => sourceInfo.path);
    // The parent's MCP servers may still be connecting.
    if (paths.length === 0 && entry.startsWith("mcp_")) return ["builtin:mcp"];
    // Under `--role`, this package's own tools are among the parent's.
    return paths.filter(
      (path) =>
        path.startsWith("builtin:") || (isAbsolute(path) && !isWithin(realPath(path), realPath(packagePath("src")))),
    );
  });
}

function installedSkill(pi: ExtensionAPI, name: string): string {
  const skills = pi.getCommands().filter(({ source }) => source === "skill");
  const found = skills.find((skill) => skill.name === `skill:${name}`);
  if (found) return found.sourceInfo.path;
  const [nearest] = byLikeness(
    name,
    skills.map((skill) => skill.name.slice("skill:".length)),
  );
  const hint = nearest ? `Did you mean \`${nearest}\`?` : "Install it, or give its path.";
  throw new Failure("ROLE_INVALID", `there is no skill \`${name}\`. ${hint}`);
}
