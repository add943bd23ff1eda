/** A role on a model → the child's command line and its configuration. */
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { RunError } from "../core/errors.ts";
import { isNativeOllama, MODEL_ENV } from "../core/native-ollama.ts";
import { agentPath, isOwnExtension, packagePath } from "../core/paths.ts";
import { type ChildRole, PLACEHOLDER_PROVIDER } from "../core/protocol.ts";
import type { Agent } from "../core/role.ts";
import { CODE_SEARCH, covers, DELEGATION_TOOLS, OWN_TOOLS } from "../core/tools.ts";
import { locate } from "../isolation/worktree.ts";
import type { Plan } from "../process/spawn.ts";
import { sortBySimilarity } from "../text/names.ts";
import type { ChildTask, Host, Setup } from "./scope.ts";

/** Replaces Pi's preamble, its text about its own docs, and the user's SYSTEM.md. */
const PREAMBLE = "You are a subagent. Nobody can answer questions, and only your last message is returned.";

export async function planChild(task: Omit<ChildTask, "text" | "base">, setup: Setup, host: Host): Promise<Plan> {
  const { model, thinking, cwd, worktree, conversation } = task;
  const { provider } = model;
  const role = withSettings(task.role, setup);
  const { tools } = role;

  const bundledProvider = isNativeOllama(model)
    ? packagePath("extensions", "pi-subagent-ollama", "index.ts")
    : provider === "llama.cpp" && "builtin:llama.cpp";
  const isFromExtension =
    !bundledProvider && (model.api === "pi-virtual" || host.models.getRegisteredProviderIds().includes(provider));
  const extensions = new Set([
    packagePath("src", "child", "index.ts"),
    ...(role.extensions ?? []),
    ...extensionsOfTools(role, setup),
    ...(bundledProvider ? [bundledProvider] : []),
    ...(isFromExtension ? await host.extensionsProviding(provider) : []),
  ]);

  const args = [
    ["--mode", "json", "-p", "--agent-dir", agentPath()],
    conversation ? ["--session", conversation] : ["--no-session"],
    ["--no-extensions", "--no-skills", "--no-prompt-templates", "--no-themes"],
    role.contextFiles === false ? ["--no-context-files"] : [],
    [host.trustOf(cwd) === "trusted" ? "--approve" : "--no-approve"],
    ["--provider", isFromExtension ? PLACEHOLDER_PROVIDER : provider, "--model", isFromExtension ? "none" : model.id],
    thinking ? ["--thinking", thinking] : [],
    tools.length > 0 ? ["--tools", tools.join(",")] : ["--no-tools"],
    // `--tools` keeps every MCP tool, unless it names one.
    tools.some((tool) => tool.startsWith("mcp__")) ? [] : ["--exclude-tools", "mcp__*"],
    ["--system-prompt", PREAMBLE],
    [...extensions].flatMap((source) => ["--extension", source]),
    role.skills.flatMap((path) => ["--skill", path]),
  ].flat();

  const isKeyPrivate = host.models.getProviderAuthStatus(provider).source === "runtime";
  const apiKey = isKeyPrivate ? await host.models.getApiKeyForProvider(provider) : undefined;
  return {
    args,
    cwd: worktree ? locate(worktree, cwd) : cwd,
    env: isNativeOllama(model) ? { [MODEL_ENV]: JSON.stringify(model) } : {},
    config: { role, provider, model: model.id, thinking, startsOnPlaceholder: isFromExtension, worktree, apiKey },
  };
}

function withSettings(role: Agent, { settings, skills }: Setup): ChildRole {
  const extensions = [...settings.extensions, ...(role.extensions ?? [])];
  const missing = [...extensions, ...(role.skills ?? [])].find((path) => isAbsolute(path) && !existsSync(path));
  if (missing) throw new RunError("ROLE_INVALID", `${missing} does not exist. Correct it in the role or the settings.`);
  return {
    ...role,
    extensions,
    tools: role.tools.filter((tool) => !DELEGATION_TOOLS.includes(tool)),
    maxTurns: role.maxTurns ?? settings.maxTurns,
    skills: (role.skills ?? []).map((skill) => (isAbsolute(skill) ? skill : pathOfSkill(skill, skills))),
  };
}

function pathOfSkill(name: string, installed: Map<string, string>): string {
  const path = installed.get(name);
  if (path) return path;
  const [nearest] = sortBySimilarity(name, [...installed.keys()]);
  const hint = nearest ? `Did you mean \`${nearest}\`?` : "Install it, or give its path.";
  throw new RunError("ROLE_INVALID", `there is no skill \`${name}\`. ${hint}`);
}

/** An extension that replaces one of Pi's own tools, such as `bash`, is loaded in the child only if the role names it. */
function extensionsOfTools(role: ChildRole, { tools: installed }: Setup): string[] {
  // Other extensions have a `code_search` too. A role that lists it gets theirs, unless the role is grounded.
  const usesOtherSearch = !role.grounded && installed.some(({ name, isUsable }) => name === CODE_SEARCH && isUsable);
  return role.tools.flatMap((entry) => {
    if (OWN_TOOLS.includes(entry) && !(entry === CODE_SEARCH && usesOtherSearch)) return [];
    const sources = installed.filter(({ name }) => covers(entry, name)).map(({ source }) => source);
    // The parent's MCP servers may still be connecting.
    if (sources.length === 0 && entry.startsWith("mcp_")) return ["builtin:mcp"];
    // Under `--role`, this package's own tools are among the parent's.
    return sources.filter((source) => source.startsWith("builtin:") || (isAbsolute(source) && !isOwnExtension(source)));
  });
}
