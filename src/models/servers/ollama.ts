/** Ollama, through the bundled provider or through the user's own. */
import { isNativeOllama } from "../../core/native-ollama.ts";
import { ollamaVariable } from "../../ollama/address.ts";
import type { ServerKind } from "./kind.ts";

type Running = { models: { name: string; size: number; size_vram: number; context_length: number }[] };

export const ollama = {
  async detect(get) {
    if (!Array.isArray((await get<Running>("/api/ps")).body.models)) return undefined;
    // Ollama does not report its slots.
    return { slots: Math.max(1, Math.floor(Number(ollamaVariable("OLLAMA_NUM_PARALLEL"))) || 1) };
  },

  async loaded(get) {
    return (await get<Running>("/api/ps")).body.models?.map(({ name, size, size_vram, context_length }) => ({
      id: name,
      contextLength: context_length,
      spills: size_vram > 0 && size_vram < size,
    }));
  },

  loadRequest(model) {
    const options = isNativeOllama(model) ? { num_ctx: model.contextWindow } : {};
    return { path: "/api/chat", body: { model: model.id, messages: [], stream: false, options } };
  },

  loadedName: (id) => (/:[^/]*$/.test(id) ? id : `${id}:latest`),
} satisfies ServerKind;
