/** Why a name matched no model, and what to do about it. */
import type { Api, Model } from "@earendil-works/pi-ai";
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import { Failure, messageOf } from "../errors.ts";
import { OLLAMA, pullHint } from "../ollama/provider.ts";
import { byLikeness } from "../text/names.ts";
import { modelName, ollamaId } from "./names.ts";

export async function notFound(name: string, registry: ModelRegistry): Promise<Failure> {
  const locked = registry.getAll().find((model) => modelName(model) === name);
  if (locked) return new Failure("AUTH_FAILED", `there are no credentials for it. Run /login ${locked.provider}.`);

  const host = registry.getProvider(OLLAMA)?.baseUrl;
  const id = ollamaId(name, registry);
  const silence = host ? await whySilent(host) : undefined;
  if (id && silence) return new Failure("SERVER_UNREACHABLE", `${silence} at ${host}. Start it with \`ollama serve\`.`);

  const available = registry.getAvailable();
  const label = name.includes("/") && !id ? modelName : (model: Model<Api>): string => model.id;
  const likely = byLikeness(id ?? name, [...new Set(available.map(label))]);
  const nearest = likely.flatMap((near) => available.filter((model) => label(model) === near)).slice(0, 3);
  const mayBeOllamas = id || !registry.getProvider(name.split("/")[0] ?? "") || name.startsWith("ollama/");
  const hints = [
    nearest.length > 0 ? `The nearest are ${nearest.map(modelName).join(", ")}.` : "None is available.",
    host && !silence && mayBeOllamas && pullHint(id ?? name.replace(/^ollama\//, "")),
    /^(sonnet|opus|haiku)$/i.test(name) && "The `aliases` setting can map this name to a model of yours.",
    id && !host && "Our Ollama provider is off: check the `ollama` setting.",
    silence && name.includes(":") && `No Ollama answers at ${host}.`,
  ];
  return new Failure("MODEL_NOT_FOUND", ["Pi has no model of exactly this name.", ...hints].filter(Boolean).join(" "));
}

async function whySilent(host: string): Promise<string | undefined> {
  try {
    await (await fetch(`${host}/api/version`, { signal: AbortSignal.timeout(500) })).text();
    return undefined;
  } catch (error) {
    const { code } = (error as { cause?: { code?: string } }).cause ?? {};
    return code === "ECONNREFUSED" ? "connection refused" : `no answer (${code ?? messageOf(error)})`;
  }
}
