/** Turns thinking off on a server where the model's chat template decides, and Pi has not been told so. */
import type { Api, Model } from "@earendil-works/pi-ai";
import type { ServerKind } from "./kinds/kind.ts";

/**
 * Pi adds `samplingParams` to every request. `compat.thinkingFormat` would need `reasoning: true`, which also changes the
 * role of the system prompt. What the user has set in either place wins.
 */
export function withoutThinking(model: Model<Api>, kind: ServerKind): Model<Api> {
  const isKnownToPi = model.reasoning && model.compat && "thinkingFormat" in model.compat;
  if (!kind.takesTemplateArguments || model.api !== "openai-completions" || isKnownToPi) return model;
  const own = model.samplingParams?.chat_template_kwargs as object | undefined;
  const chat_template_kwargs = { enable_thinking: false, ...own };
  return { ...model, samplingParams: { ...model.samplingParams, chat_template_kwargs } };
}
