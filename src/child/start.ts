/** Makes sure that the child starts as planned: this task, on this model, with these tools. */
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext, ModelRuntime } from "@earendil-works/pi-coding-agent";
import { covers, OWN_TOOLS, READ_ONLY_TOOLS } from "../core/tools.ts";
import { Failure } from "../errors.ts";
import { byLikeness } from "../text/names.ts";
import { type Brief, unknownProvider } from "./protocol.ts";

const MCP_WAIT_MS = 15_000;

/** Pi would expand a task that starts with the name of a skill or a prompt template. */
export function guardTask(pi: ExtensionAPI, task: string): string {
  const expands = pi.getCommands().some(({ name, source }) => source !== "extension" && task.startsWith(`/${name}`));
  return expands ? `\n${task}` : task;
}

/** Pi matches `--model` loosely, and sends an id that it doesn't know anyway. */
export async function provideModel({ model, modelRegistry }: ExtensionContext, brief: Brief): Promise<void> {
  const exact = model?.provider === brief.provider && model.id === brief.model;
  if (!exact || !modelRegistry.find(brief.provider, brief.model)) throw unknownProvider(brief.provider);
  // The public way is `--api-key`, which would show the key in a process list.
  const { runtime } = modelRegistry as unknown as { runtime: ModelRuntime };
  if (brief.apiKey) await runtime.setRuntimeApiKey(brief.provider, brief.apiKey);
}

/** Pi drops an unknown name from `--tools` without a word. MCP tools come late, and inactive. */
export async function provideTools(pi: ExtensionAPI, { tools }: Brief): Promise<void> {
  const present = (): string[] => pi.getAllTools().map(({ name }) => name);
  const missing = (): string[] => tools.filter((entry) => !present().some((tool) => covers(entry, tool)));
  const deadline = Date.now() + MCP_WAIT_MS;
  while (missing().some((tool) => tool.startsWith("mcp_")) && Date.now() < deadline) await sleep(25);

  const [lost] = missing();
  if (lost) {
    const fix = lost.startsWith("mcp_")
      ? "Check its server with `pi mcp list`."
      : `Did you mean \`${byLikeness(lost, OWN_TOOLS)[0]}\`? If an extension provides it, add that to \`extensions\`.`;
    throw new Failure("ROLE_INVALID", `the child has no tool \`${lost}\`. ${fix}`);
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
