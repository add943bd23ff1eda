/** Refuses, before anything is spawned, what the model cannot do. */
import type { Api, Model } from "@earendil-works/pi-ai";
import { Failure } from "../errors.ts";
import { isOurs } from "../ollama/provider.ts";
import type { Role } from "../roles/role.ts";
import { estimateTokens } from "../text/tokens.ts";
import { NO_TOOLS } from "./verdict.ts";

/** Less than any child needs for Pi's own prompt, and for each tool's schema. */
const PROMPT_TOKENS = 64;
const TOOL_TOKENS = 100;
/** The estimate can be too high by this much. A task that is close to the limit is left for the server to judge. */
const LEAST_SHARE_OF_ESTIMATE = 0.85;

/** The least that the child's first request can take. */
export function firstPromptTokens(role: Role, task: string): number {
  return estimateTokens(task + role.body) + PROMPT_TOKENS + role.tools.length * TOOL_TOKENS;
}

export function checkFit(role: Role, task: string, model: Model<Api>): void {
  if (isOurs(model) && !model.ollama.tools && role.tools.length > 0) {
    throw new Failure("ROLE_INVALID", NO_TOOLS);
  }
  const { contextWindow } = model;
  const tokens = firstPromptTokens(role, task);
  if (contextWindow <= 0 || tokens * LEAST_SHARE_OF_ESTIMATE <= contextWindow) return;
  const sizes = `the task and the role take about ${tokens} tokens, and the model's context holds ${contextWindow}`;
  throw new Failure("CONTEXT_OVERFLOW", `${sizes}. Shorten the task, or use a model with a larger context.`);
}
