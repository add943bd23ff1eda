/** A role on a model → the child's command line and its configuration. */
import { existsSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { RunError } from "../core/errors.ts";
import { IN_CHILD_ENV, isNativeOllama, NATIVE_OLLAMA, NO_KEY } from "../core/native-ollama.ts";
import { agentPath, isOwnExtension, isWithin, packagePath, realPath, userPath } from "../core/paths.ts";
import { type ChildConfig, type ChildRole, type McpServers, PLACEHOLDER_PROVIDER } from "../core/protocol.ts";
import type { Agent } from "../core/role.ts";
import { ASK_PARENT, CODE_SEARCH, covers, DELEGATION_TOOLS, OWN_TOOLS } from "../core/tools.ts";
import { projectMcpServers } from "../host/mcp.ts";
import { codeOf } from "../host/provider-extensions.ts";
import { locate } from "../isolation/worktree/create.ts";
import type { Plan } from "../process/spawn.ts";
import { runFile } from "../store/runs.ts";
import { sortBySimilarity } from "../text/names.ts";
import { replacedToolsFor } from "./replaced-tools.ts";
import type { ChildTask, Host, Scope, Setup } from "./scope.ts";

/** Replaces Pi's preamble, its text about its own docs, and the user's SYSTEM.md. */
const PREAMBLES = {
  alone: "You are a subagent. Nobody can answer questions, and only your last message is returned.",
  mayAsk: `You are a subagent. Only your last message is returned. To ask a question, call ${ASK_PARENT}.`,
  withUser: "You are a subagent. The user has joined this conversation, and can answer questions.",
};

type Placement = Omit<ChildTask, "text" | "base" | "history" | "step" | "isLastStep">;

/** Most of a role is left out of the command line, so that a child which has booted can take any role. */
export async function planChild(task: Placement, setup: Setup, host: Host, isInteractive = false): Promise<Plan> {
  const { model, cwd, worktree } = task;
  const role = withSettings(task.role, setup);
  const { tools } = role;

  const providers = new Set(host.models.getAvailable().map(({ provider }) => provider)).add(model.provider);
  const isFromExtension =
    ![NATIVE_OLLAMA, "llama.cpp"].includes(model.provider) &&
    (model.api === "pi-virtual" || host.models.getRegisteredProviderIds().includes(model.provider));
  const ofTools = extensionsOfTools(role, setup);
  const sources = [
    ...(role.extensions ?? []),
    ...ofTools,
    ...(isFromExtension ? await host.extensionsProviding(model.provider) : []),
  ];
  const extensions = new Set([
    packagePath("src", "child", isInteractive ? "interactive.ts" : "index.ts"),
    ...sources,
    ...(providers.has(NATIVE_OLLAMA) ? [packagePath("extensions", "pi-subagent-ollama", "index.ts")] : []),
    ...(providers.has("llama.cpp") ? ["builtin:llama.cpp"] : []),
  ]);
  // Pi's MCP and codemode extensions reach tools that are not active, so Pi itself must leave the other tools out.
  const hasBuiltIn = sources.some((source) => source.startsWith("builtin:"));

  const preamble = tools.includes(ASK_PARENT) ? PREAMBLES.mayAsk : PREAMBLES.alone;

  const args = [
    isInteractive ? [] : ["--mode", "json", "-p"],
    ["--agent-dir", agentPath()],
    ["--no-session"],
    ["--no-extensions", "--no-skills", "--no-prompt-templates", "--no-themes"],
    [host.trustOf(cwd) === "trusted" && !task.isNeverApproved ? "--approve" : "--no-approve"],
    ["--provider", PLACEHOLDER_PROVIDER, "--model", "none"],
    hasBuiltIn ? (tools.length > 0 ? ["--tools", tools.join(",")] : ["--no-tools"]) : [],
    // `--tools` keeps every MCP tool, unless it names one.
    tools.some((tool) => tool.startsWith("mcp__")) ? [] : ["--exclude-tools", "mcp__*"],
    ["--system-prompt", isInteractive ? PREAMBLES.withUser : preamble],
    [...extensions].flatMap((source) => ["--extension", source]),
    role.skills.flatMap((path) => ["--skill", path]),
  ].flat();
  const isOrdinary = !worktree && !task.role.extensions?.length && role.skills.length + ofTools.length === 0;
  return {
    args,
    cwd: worktree ? locate(worktree, cwd) : cwd,
    env: providers.has(NATIVE_OLLAMA) ? { [IN_CHILD_ENV]: "1" } : {},
    sources,
    isReusable: isOrdinary && sources.every((source) => canWaitLoaded(source, host)),
  };
}

export async function configureChild(task: ChildTask, scope: Scope): Promise<ChildConfig> {
  const { setup, host, runId } = scope;
  const { models } = host;
  const { model, thinking, worktree, conversation, isUnfinished, roleDirectory } = task;
  // The child cannot find a key from `--api-key` or the SDK, and registers the Ollama provider without looking for one.
  const isKeyPrivate = isNativeOllama(model) || models.getProviderAuthStatus(model.provider).source === "runtime";
  const apiKey = isKeyPrivate ? await models.getApiKeyForProvider(model.provider) : undefined;
  return {
    task: task.text,
    images: task.images,
    fork: task.fork,
    role: withSettings(task.role, setup),
    model,
    thinking,
    worktree,
    checkDirectory: roleDirectory && worktree ? locate(worktree, roleDirectory) : roleDirectory,
    conversation,
    isUnfinished,
    parentGuards: usersGuards(host),
    replacedTools: await replacedToolsFor(task, scope),
    rollbackFile: runFile(runId, `rollback-${task.step}.json`),
    mcpServers: inheritedMcpServers(task, setup, host),
    apiKey: apiKey === NO_KEY ? undefined : apiKey,
  };
}

/** Pi reads a project's mcp.json only in its own directory. */
function inheritedMcpServers({ role, cwd, worktree }: ChildTask, setup: Setup, host: Host): McpServers | undefined {
  const usesMcp = role.tools.some((tool) => tool.startsWith("mcp__"));
  if (!usesMcp || cwd === setup.cwd || host.trustOf(setup.cwd) !== "trusted") return undefined;
  const home = worktree && isWithin(realPath(setup.cwd), worktree.repository) ? locate(worktree, setup.cwd) : setup.cwd;
  // Pi lets no project's file send a stored credential anywhere.
  const servers = Object.entries(projectMcpServers(setup.cwd)).filter(([, server]) => !("auth" in server));
  return Object.fromEntries(
    servers.map(([name, server]) => [
      name,
      "command" in server ? { ...server, cwd: userPath(server.cwd ?? ".", home) } : server,
    ]),
  );
}

function usersGuards(host: Host): string[] {
  return host
    .guards()
    .filter((path) => isAbsolute(path) && !isOwnExtension(path))
    .map(realPath);
}

/** A guard that only the child loads may have read its rules when a spare child booted, long before the call. */
function canWaitLoaded(source: string, host: Host): boolean {
  if (!isAbsolute(source) || !statSync(source).isFile()) return false;
  return usersGuards(host).includes(realPath(source)) || !/tool_call|tool_result/.test(codeOf(source));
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
    commandTimeout: role.commandTimeout ?? settings.commandTimeout,
    skills: (role.skills ?? []).flatMap((skill) => pathsOfSkill(skill, skills)),
  };
}

function pathsOfSkill(name: string, installed: Map<string, string>): string[] {
  if (name === "*") return [...installed.values()];
  const path = isAbsolute(name) ? name : installed.get(name);
  if (path) return [path];
  const [nearest] = sortBySimilarity(name, [...installed.keys()]);
  const hint = nearest ? `Did you mean \`${nearest}\`?` : "Install it, or give its path.";
  throw new RunError("ROLE_INVALID", `there is no skill \`${name}\`. ${hint}`);
}

/** An extension that replaces one of Pi's own tools, such as `bash`, stays in the parent: see replaced-tools.ts. */
function extensionsOfTools(role: ChildRole, { tools: installed }: Setup): string[] {
  // Other extensions have a `code_search` too. A role that lists it gets theirs, unless the role is grounded.
  const usesOtherSearch = !role.grounded && installed.some(({ name, isUsable }) => name === CODE_SEARCH && isUsable);
  return role.tools.flatMap((entry) => {
    if (OWN_TOOLS.includes(entry) && !(entry === CODE_SEARCH && usesOtherSearch)) return [];
    const sources = installed.filter(({ name }) => covers(entry, name)).map(({ source }) => source);
    // The parent's MCP servers may still be connecting.
    if (sources.length === 0 && entry.startsWith("mcp__")) return ["builtin:mcp"];
    // Under `--role`, this package's own tools are among the parent's.
    return sources.filter((source) => source.startsWith("builtin:") || (isAbsolute(source) && !isOwnExtension(source)));
  });
}
