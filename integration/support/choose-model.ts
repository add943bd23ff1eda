// Puts a real model into a private world. Each function returns the model's name.
import { provider } from "../../test/support/world.ts";

export function useOllama(world, origin, id) {
  world.providers({
    ollama: provider(origin, [{ id, contextWindow: 8192, maxTokens: 400, compat: { maxTokensField: "max_tokens" } }]),
  });
  return `ollama/${id}`;
}
