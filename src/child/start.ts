/** Makes sure that the child starts as planned: this task, on this model, with these tools. */
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { RunError } from "../core/errors.ts";
import { type ChildConfig, PLACEHOLDER_PROVIDER, unknownProvider } from "../core/protocol.ts";
import { covers, OWN_TOOLS, READ_ONLY_TOOLS, TOOLS } from "../core/tools.ts";
import { NO_USAGE } from "../core/usage.ts";
import { setApiKey } from "../host/api-key.ts";
import { sortBySimilarity } from "../text/names.ts";
import type { CreateTool } from "./child.ts";

const MCP_WAIT_MS = 15_000;

/** Pi would expand a task that starts with the name of a skill or a prompt template. */
export function escapeTask(pi: ExtensionAPI, task: string): string {
  const expands = pi.getCommands().some(({ name, source }) => source !== "extension" && task.startsWith(`/${name}`));
  return expands ? `\n${task}` : task;
}

/** A model for Pi to start on. `provideModel` replaces it before any request. */
export function registerPlaceholder(pi: ExtensionAPI): void {
  const limits = { contextWindow: 1, maxTokens: 1, cost: NO_USAGE.cost };
  const models = [{ id: "none", name: "none", reasoning: false, input: ["text" as const], ...limits }];
  pi.registerProvider(PLACEHOLDER_PROVIDER, { baseUrl: "none:", apiKey: "none", api: "openai-completions", models });
}

/** Pi matches `--model` loosely, and sends an id that it doesn't know anyway. */
export async function provideModel(pi: ExtensionAPI, ctx: ExtensionContext, config: ChildConfig): Promise<void> {
  const { provider, model: id, apiKey, thinking } = config;
  const { modelRegistry } = ctx;
  if (!modelRegistry.find(provider, id)) await modelRegistry.refresh({ providers: [provider] });
  const model = modelRegistry.find(provider, id);
  if (!model) throw unknownProvider(provider);
  if (apiKey) await setApiKey(modelRegistry, provider, apiKey);
  if (ctx.model?.provider === provider && ctx.model.id === id) return;
  if (!(await pi.setModel(model)))
    throw new RunError("AUTH_FAILED", `the child has no credentials for it. Run /login ${provider}.`);
  if (thinking) pi.setThinkingLevel(thinking);
}

/** Imports those of `tools` that this package adds to Pi's. Returns a function that registers the ones that Pi still lacks. */
export async function loadOwnTools(
  pi: ExtensionAPI,
  tools: string[],
  child: Parameters<CreateTool>[0],
): Promise<() => void> {
  const creators = new Map<string, CreateTool>();
  for (const { name, file } of TOOLS) {
    if (file && tools.includes(name)) creators.set(name, (await import(`./tools/${file}`)).createTool);
  }
  return () => {
    for (const { name } of pi.getAllTools()) creators.delete(name);
    for (const create of creators.values()) pi.registerTool(create(child));
  };
}

/** Pi drops an unknown name from `--tools` without a word. MCP tools come late, and inactive. */
export async function provideTools(pi: ExtensionAPI, tools: string[]): Promise<void> {
  const present = (): string[] => pi.getAllTools().map(({ name }) => name);
  const missing = (): string[] => tools.filter((entry) => !present().some((tool) => covers(entry, tool)));
  const deadline = Date.now() + MCP_WAIT_MS;
  while (missing().some((tool) => tool.startsWith("mcp_")) && Date.now() < deadline) await sleep(25);

  const [lost] = missing();
  if (lost) {
    const fix = lost.startsWith("mcp_")
      ? "Check its server with `pi mcp list`."
      : `Did you mean \`${sortBySimilarity(lost, OWN_TOOLS)[0]}\`? If an extension provides it, add that to \`extensions\`.`;
    throw new RunError("ROLE_INVALID", `the child has no tool \`${lost}\`. ${fix}`);
  }
  pi.setActiveTools(present().filter((tool) => tools.some((entry) => covers(entry, tool))));
}

/** `--system-prompt` drops Pi's rules along with its docs. A model needs those of the tools that change things. */
export function keepToolRules(pi: ExtensionAPI): void {
  pi.on("before_agent_start", ({ systemPromptOptions: { toolGuidelines, sections } }) => {
    const tools = pi.getActiveTools().filter((tool) => !READ_ONLY_TOOLS.includes(tool));
    const rules = new Set(tools.flatMap((tool) => toolGuidelines[tool] ?? []));
    sections.rules = [...rules].map((rule) => `- ${rule}`).join("\n");
  });
}
