/** vLLM. It keeps its models loaded, and batches more requests than it reports. */
import { listModels, type ServerKind } from "./kind.ts";

export const vllm: ServerKind = {
  name: "vLLM",
  advice: { context: "start vLLM with a larger `--max-model-len`" },

  detect: async (get) => ((await listModels(get))?.some((one) => one.owned_by === "vllm") ? { slots: 8 } : undefined),

  async factsOf(get, id) {
    const models = await listModels<{ max_model_len?: number | null }>(get);
    const model = models?.find((one) => one.id === id);
    return { isMissing: models && !model, contextLength: model?.max_model_len ?? undefined };
  },
};
