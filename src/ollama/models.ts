/** Ollama's installed models, as Pi's. */
import { NATIVE_OLLAMA, type OllamaModel } from "../kernel/native-ollama.ts";
import { THINKING_LEVELS } from "../kernel/schema.ts";
import type { OllamaSettings } from "../kernel/settings.ts";
import { ollamaVariable } from "./address.ts";
import { type Ask, learnFacts, type OllamaModelInfo } from "./facts.ts";

/** Ollama advises 64,000 for agents. */
const AGENT_CONTEXT = 65_536;

const RUNNING_MS = 500;

type Listed = { name: string; digest: string; remote_host?: string; details?: { context_length?: number } };
type Running = { digest: string; context_length?: number };

/** Returns a function that lists the models. A model keeps its first context size, since any other would reload it. */
export function modelLister(
  host: string,
  headers: Record<string, string>,
  settings: OllamaSettings,
): (signal: AbortSignal) => Promise<OllamaModel[]> {
  const sizes = new Map<string, number>();
  return async (signal) => {
    // Not through the `ollama` package, which takes 30 ms of Pi's start to load.
    const ask: Ask = async <Answer>(path: string, body?: object) => {
      // While a model loads, `/api/ps` does not answer, and the list can do without it.
      const limit = path === "/api/ps" ? [AbortSignal.timeout(RUNNING_MS)] : [];
      const response = await fetch(host + path, {
        method: body ? "POST" : "GET",
        body: JSON.stringify(body),
        headers,
        signal: AbortSignal.any([signal, ...limit]),
      });
      if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
      return (await response.json()) as Answer;
    };
    const [installed, loaded, server] = await Promise.all([
      ask<{ models: Listed[] }>("/api/tags"),
      ask<{ models?: Running[] }>("/api/ps").catch(() => undefined),
      ask<{ version?: string }>("/api/version").catch(() => undefined),
    ]);
    const factsOf = await learnFacts(ask, server?.version ?? "", installed.models);

    return installed.models.flatMap(({ name, digest, remote_host, details }) => {
      const facts = factsOf(digest);
      if (!facts?.capabilities.includes("completion")) return [];
      const { capabilities, weights, numPredict, trainedLength = details?.context_length } = facts;
      const running = loaded?.models?.find((model) => model.digest === digest);
      const chosenSize = configuredSize(settings, name) || facts.numCtx;
      const wanted =
        sizes.get(name + digest) ||
        chosenSize ||
        Math.max(0, Math.floor(Number(ollamaVariable("OLLAMA_CONTEXT_LENGTH")))) ||
        Math.max(AGENT_CONTEXT, running?.context_length ?? 0);
      // A cloud model always runs with its full context.
      const contextWindow = remote_host ? (trainedLength ?? AGENT_CONTEXT) : Math.min(wanted, trainedLength ?? wanted);
      sizes.set(name + digest, contextWindow);
      return {
        id: name,
        name,
        provider: NATIVE_OLLAMA,
        api: NATIVE_OLLAMA,
        baseUrl: host,
        rank: 1, // a loose `--model` prefers the user's own provider
        reasoning: capabilities.includes("thinking"),
        thinkingLevelMap: thinkingLevels(facts),
        input: capabilities.includes("vision") ? ["text", "image"] : ["text"],
        cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
        contextWindow,
        maxTokens: contextWindow,
        ollama: {
          tools: capabilities.includes("tools"),
          keepAlive: settings.keepAlive,
          numPredict,
          weights,
          isSizeChosen: Boolean(chosenSize),
          isCloud: Boolean(remote_host),
        },
      };
    });
  };
}

/** For each of Pi's levels, the value of `think`, or null if the model lacks the level. */
function thinkingLevels({ thinkValues: values }: OllamaModelInfo): OllamaModel["thinkingLevelMap"] {
  if (!values) return { minimal: null, max: "max" };
  const levels = Object.fromEntries(THINKING_LEVELS.map((level) => [level, values.includes(level) ? level : null]));
  const hasLevels = Object.values(levels).some(Boolean);
  return { ...levels, ...(!hasLevels && { medium: "true" }), off: values.includes(false) ? "false" : null };
}

function configuredSize({ contextWindow }: OllamaSettings, name: string): number | undefined {
  if (typeof contextWindow !== "object") return contextWindow;
  const sizes = new Map(Object.entries(contextWindow));
  return sizes.get(name) ?? sizes.get(name.replace(/:latest$/, ""));
}
