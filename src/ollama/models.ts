/** Ollama's installed models, as Pi's. */

import { Ollama } from "ollama/browser";
import { NATIVE_OLLAMA, type OllamaModel } from "../core/native-ollama.ts";
import type { OllamaSettings } from "../core/settings.ts";
import { ollamaVariable } from "./address.ts";
import { learnFacts } from "./facts.ts";

/** Ollama advises 64,000 for agents. */
const AGENT_CONTEXT = 65_536;

/** Returns the function that lists them. A model keeps its first context size, since any other would reload it. */
export function modelLister(host: string, settings: OllamaSettings): (signal: AbortSignal) => Promise<OllamaModel[]> {
  const sizes = new Map<string, number>();
  return async (signal) => {
    const client = new Ollama({ host, fetch: (url, init) => fetch(url, { ...init, signal }) });
    const [installed, loaded] = await Promise.all([client.list(), client.ps().catch(() => undefined)]);
    const facts = await learnFacts(client, installed.models);

    return installed.models.flatMap(({ name, digest }) => {
      const { capabilities = [], trainedLength, numCtx, numPredict } = facts.get(digest) ?? {};
      if (!capabilities.includes("completion")) return [];
      const running = loaded?.models?.find((model) => model.digest === digest) as
        | { context_length?: number }
        | undefined;
      const wanted =
        sizes.get(name + digest) ||
        configuredSize(settings, name) ||
        numCtx ||
        Math.max(0, Math.floor(Number(ollamaVariable("OLLAMA_CONTEXT_LENGTH")))) ||
        Math.max(AGENT_CONTEXT, running?.context_length ?? 0);
      const contextWindow = Math.min(wanted, trainedLength ?? wanted);
      sizes.set(name + digest, contextWindow);
      return {
        id: name,
        name,
        provider: NATIVE_OLLAMA,
        api: NATIVE_OLLAMA,
        baseUrl: host,
        rank: 1, // a loose `--model` prefers the user's own provider
        reasoning: capabilities.includes("thinking"),
        thinkingLevelMap: { minimal: null, max: "max" },
        input: capabilities.includes("vision") ? ["text", "image"] : ["text"],
        cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
        contextWindow,
        maxTokens: contextWindow,
        ollama: { tools: capabilities.includes("tools"), keepAlive: settings.keepAlive, numPredict },
      };
    });
  };
}

function configuredSize({ contextWindow }: OllamaSettings, name: string): number | undefined {
  if (typeof contextWindow !== "object") return contextWindow;
  const sizes = new Map(Object.entries(contextWindow));
  return sizes.get(name) ?? sizes.get(name.replace(/:latest$/, ""));
}
