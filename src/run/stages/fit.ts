/** Refuses a task that the model cannot do, before any child is spawned. */
import { RunError } from "../../core/errors.ts";
import { isNativeOllama } from "../../core/native-ollama.ts";
import { NO_TOOLS } from "../../process/verdict.ts";
import { estimateTokens } from "../../text/tokens.ts";
import { validateTask } from "../call.ts";
import type { ChildTask, Stage } from "../scope.ts";

/** Lower bounds, for Pi's own prompt and for each tool's schema. */
const PROMPT_TOKENS = 64;
const TOOL_TOKENS = 100;
/** The real count can be this share of the estimate. A task that is close to the limit is left for the server to judge. */
const LEAST_SHARE_OF_ESTIMATE = 0.85;

/** The least that the child's first request can take. */
export function firstPromptTokens({ role, text }: ChildTask): number {
  return estimateTokens(text + role.body) + PROMPT_TOKENS + role.tools.length * TOOL_TOKENS;
}

export const ifItFits: Stage<ChildTask> = (task, _scope, next) => {
  const { role, model } = task;
  validateTask(role.name, task.text); // a chain makes up the tasks of its steps
  if (isNativeOllama(model) && !model.ollama.tools && role.tools.length > 0)
    throw new RunError("ROLE_INVALID", NO_TOOLS);
  const tokens = firstPromptTokens(task);
  if (model.contextWindow <= 0 || tokens * LEAST_SHARE_OF_ESTIMATE <= model.contextWindow) return next(task);
  const sizes = `the task and the role take about ${tokens} tokens, and the model's context holds ${model.contextWindow}`;
  throw new RunError("CONTEXT_OVERFLOW", `${sizes}. Shorten the task, or use a model with a larger context.`);
};
