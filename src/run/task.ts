/** Refuses a task before anything is spawned for it. */

import type { Api, Model } from "@earendil-works/pi-ai";
import { Failure } from "../errors.ts";
import { isOurs } from "../ollama/provider.ts";
import type { Role } from "../roles/role.ts";
import { estimateTokens } from "../text/tokens.ts";
import { NO_TOOLS } from "./verdict.ts";

const MAX_TASK_BYTES = 1024 * 1024;
/** Less than any child needs for Pi's own prompt, and for each tool's schema. */
const PROMPT_TOKENS = 64;
const TOOL_TOKENS = 100;

export function checkTask(agent: string, task: string): void {
  const missing = agent.trim() === "" ? "agent" : task.trim() === "" ? "task" : undefined;
  if (missing) {
    const how = 'Call it as {"agent": "<role>", "task": "<what to do>"}, once for each task.';
    throw new Failure("BAD_CALL", `\`${missing}\` is missing or empty. ${how}`);
  }
  const bytes = Buffer.byteLength(task);
  if (bytes > MAX_TASK_BYTES) {
    throw new Failure(
      "BAD_CALL",
      `the task is ${bytes} bytes, and the limit is 1 MB. Put it in a file, and name that.`,
    );
  }
}

export function checkFit(role: Role, task: string, model: Model<Api>): void {
  if (isOurs(model) && !model.ollama.tools && role.tools.length > 0) {
    throw new Failure("ROLE_INVALID", NO_TOOLS);
  }
  const { contextWindow } = model;
  const tokens = estimateTokens(task + role.body) + PROMPT_TOKENS + role.tools.length * TOOL_TOKENS;
  if (contextWindow <= 0 || tokens <= contextWindow) return;
  const sizes = `the task and the role take about ${tokens} tokens, and the model's context holds ${contextWindow}`;
  throw new Failure("CONTEXT_OVERFLOW", `${sizes}. Shorten the task, or use a model with a larger context.`);
}
