import type { Api, Model } from "@earendil-works/pi-ai";
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import { OLLAMA } from "../ollama/provider.ts";

export function modelName({ provider, id }: Model<Api>): string {
  return `${provider}/${id}`;
}

/** The id in a name that means our provider: `ollama-native/…` or, if the user has no provider of that name, `ollama/…`. */
export function ollamaId(name: string, registry: ModelRegistry): string | undefined {
  const [, provider, id] = /^([^/]+)\/(.+)$/s.exec(name) ?? [];
  return provider === OLLAMA || (provider === "ollama" && !registry.getProvider(provider)) ? id : undefined;
}
