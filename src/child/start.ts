/** Makes sure that the child starts as planned: this task, on this model, with these tools. */
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { RunError } from "../core/errors.ts";
import { MODEL_EVENT, NATIVE_OLLAMA } from "../core/native-ollama.ts";
import { type ChildConfig, NOTE_ENTRY, PLACEHOLDER_PROVIDER } from "../core/protocol.ts";
import { covers, OWN_TOOLS, TOOLS } from "../core/tools.ts";
import { NO_USAGE } from "../core/usage.ts";
import { setApiKey } from "../host/api-key.ts";
import { likelyTypoOf } from "../text/names.ts";
import { listOf } from "../text/printable.ts";
import type { Child, CreateTool } from "./child.ts";
import { shellOf, useReplacedTools } from "./features/replaced-tools.ts";

const MCP_WAIT_MS = 15_000;

/** Pi would expand a task that starts with the name of a skill or a prompt template. */
export function escapeTask(pi: ExtensionAPI, task: string): string {
  const expands = pi.getCommands().some(({ name, source }) => source !== "extension" && task.startsWith(`/${name}`));
  return expands ? `\n${task}` : task;
}

/** A model for Pi to start on. `provideModel` replaces it before any request. */
export const PLACEHOLDER_MODEL = {
  id: "none",
  name: "none",
  reasoning: true,
  input: ["text" as const],
  cost: NO_USAGE.cost,
  contextWindow: 1,
  maxTokens: 1,
};

export function registerPlaceholder(pi: ExtensionAPI): void {
  pi.registerProvider(PLACEHOLDER_PROVIDER, {
    baseUrl: "none:",
    apiKey: "none",
    api: "openai-completions",
    models: [PLACEHOLDER_MODEL],
  });
}

/** Gives the child its model, its sandbox and its tools. If this throws, the child must not run. */
export async function equip(pi: ExtensionAPI, ctx: ExtensionContext, child: Child): Promise<void> {
  const { role } = child;
  await provideModel(pi, ctx, child);
  useReplacedTools(pi, child);
  if (role.sandbox) {
    const { applySandbox } = await import("../isolation/sandbox.ts");
    const unconfined = shellOf(pi, ctx, child);
    const { shell, mayRead } = await applySandbox(
      pi,
      ctx.cwd,
      unconfined,
      role.sandbox,
      role,
      child.worktree ? [`${child.worktree.path}.git`] : [],
    );
    child.shell = shell;
    child.project.mayRead = mayRead;
  }
  for (const [name, server] of Object.entries(child.mcpServers ?? {})) pi.registerMcpServer(name, server);
  await provideTools(pi, role.tools);
}

export async function provideModel(pi: ExtensionAPI, ctx: ExtensionContext, config: ChildConfig): Promise<void> {
  const { provider, id, contextWindow, maxTokens, samplingParams } = config.model;
  const { modelRegistry } = ctx;
  if (ctx.model?.provider === provider && ctx.model.id === id && ctx.model.contextWindow === contextWindow) return;
  if (provider === NATIVE_OLLAMA) pi.events.emit(MODEL_EVENT, config.model);
  if (!modelRegistry.find(provider, id)) await modelRegistry.refresh({ providers: [provider] });
  const found = modelRegistry.find(provider, id);
  if (!found) {
    const fix = 'Add the extension that provides it to the `extensions` setting, under "pi-subagent".';
    throw new RunError("MODEL_NOT_FOUND", `the child cannot load this model of provider \`${provider}\`. ${fix}`);
  }
  if (config.apiKey) await setApiKey(modelRegistry, provider, config.apiKey);
  const model = { ...found, contextWindow, samplingParams, maxTokens: Math.min(found.maxTokens, maxTokens) };
  if (!(await pi.setModel(model)))
    throw new RunError("AUTH_FAILED", `the child has no credentials for it. Run /login ${provider}.`);
  if (config.thinking) pi.setThinkingLevel(config.thinking);
}

/** Imports the tools that this package adds to Pi's. Returns a function that registers those of a role. */
export async function loadOwnTools(
  pi: ExtensionAPI,
): Promise<(tools: string[], child: Parameters<CreateTool>[0]) => void> {
  const creators = new Map<string, CreateTool>();
  for (const { name, file } of TOOLS) if (file) creators.set(name, (await import(`./tools/${file}`)).createTool);
  return (tools, child) => {
    // Another extension's tool of the same name stays.
    for (const { name } of pi.getAllTools()) creators.delete(name);
    child.ownTools = [...creators.keys()].filter((name) => tools.includes(name));
    for (const [name, create] of creators) if (tools.includes(name)) pi.registerTool(create(child));
  };
}

/** Makes exactly these tools active. MCP tools are registered late. */
async function provideTools(pi: ExtensionAPI, tools: string[]): Promise<void> {
  const present = (): string[] => pi.getAllTools().map(({ name }) => name);
  const missing = (): string[] => tools.filter((entry) => !present().some((tool) => covers(entry, tool)));
  const deadline = Date.now() + MCP_WAIT_MS;
  while (missing().some((tool) => tool.startsWith("mcp__")) && Date.now() < deadline) await sleep(25);

  for (const lost of missing()) {
    const meant = likelyTypoOf(lost, OWN_TOOLS);
    const fix = lost.startsWith("mcp__")
      ? "Check its server with `pi mcp list`."
      : meant && `Did you mean \`${meant}\`?`;
    if (fix) throw new RunError("ROLE_INVALID", `the child has no tool \`${lost}\`. ${fix}`);
  }
  if (missing().length > 0)
    pi.appendEntry(NOTE_ENTRY, `[It ran without ${listOf(missing(), 8)}: the child has no such tool.]`);
  pi.setActiveTools([...new Set(tools.flatMap((entry) => present().filter((tool) => covers(entry, tool))))]);
}
