/** Ollama's installed models, as Pi's. */
import type { OllamaSettings } from "../settings.ts";
import { connect } from "./client.ts";
import { learnFacts } from "./facts.ts";
import { ollamaVariable } from "./host.ts";
import { OLLAMA, type OllamaModel } from "./provider.ts";

/** Ollama advises 64,000 for agents. */
const AGENT_CONTEXT = 65_536;

/** Returns the function that lists them. A model keeps its first context size, since any other would reload it. */
export function modelLister(host: string, settings: OllamaSettings): (signal: AbortSignal) => Promise<OllamaModel[]> {
  const sizes = new Map<string, number>();
  return async (signal) => {
    const client = connect(host, signal);
    const [installed, loaded] = await Promise.all([client.list(), client.ps().catch(() => undefined)]);
    const facts = await learnFacts(client, installed.models);

    return installed.models.flatMap(({ name, digest }) => {
      const {
        capabilities = [],
        trainedLength = Number.POSITIVE_INFINITY,
        numCtx,
        numPredict,
      } = facts.get(digest) ?? {};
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
      const contextWindow = Math.min(wanted, trainedLength);
      sizes.set(name + digest, contextWindow);
      return {
        id: name,
        name,
        provider: OLLAMA,
        api: OLLAMA,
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
