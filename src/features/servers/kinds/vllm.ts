/** vLLM. It keeps its models loaded, and batches more requests than it reports. */
import { listModels, type ServerKind, TEMPLATE_THINKING_OFF } from "./kind.ts";

export const vllm: ServerKind = {
  name: "vLLM",
  advice: { context: "start vLLM with a larger `--max-model-len`" },
  thinkingOff: TEMPLATE_THINKING_OFF,

  detect: async (get) => ((await listModels(get))?.some((one) => one.owned_by === "vllm") ? { slots: 8 } : undefined),

  async factsOf(get, id) {
    const models = await listModels<{ max_model_len?: number | null; parent?: string | null }>(get);
    const model = models?.find((one) => one.id === id);
    // A LoRA adapter has the context of its base model.
    const base = models?.find((one) => one.id === model?.parent) ?? model;
    return { isMissing: models && !model, contextLength: base?.max_model_len ?? undefined };
  },
};
