/** LM Studio, from 0.4. It answers 200 to any path, so only the shape of an answer tells it from another server. */
import type { Get, ServerKind } from "./kind.ts";

interface Installed {
  key: string;
  loaded_instances: { id: string; config?: { context_length?: number; parallel?: number } }[];
}

export const lmStudio: ServerKind = {
  name: "LM Studio",
  advice: {
    context: "load the model in LM Studio with a larger context length",
    twoModels: "load both models in LM Studio yourself, since it unloads only those that it has loaded on demand",
  },

  thinkingOff: { reasoning_effort: "none" },
  detect: async (get) => ((await installed(get)) ? { slots: 1 } : undefined),

  // LM Studio accepts other spellings of a key, and calls tools also on a model that was not trained for them.
  async factsOf(get, id) {
    const instances = (await installed(get))?.flatMap(({ key, loaded_instances }) =>
      loaded_instances.filter((one) => one.id === id || key === id),
    );
    return { contextLength: instances?.[0]?.config?.context_length };
  },

  async loaded(get) {
    return (await installed(get))?.flatMap(({ key, loaded_instances }) =>
      loaded_instances.map(({ id, config }) => ({ id, aliases: [key], slots: config?.parallel })),
    );
  },
};

async function installed(get: Get): Promise<Installed[] | undefined> {
  const { models } = (await get<{ models: Installed[] }>("/api/v1/models")).body;
  return Array.isArray(models) && models.some((model) => model?.loaded_instances) ? models : undefined;
}
