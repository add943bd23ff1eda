/** From the names in a role and the settings to exactly one model. Pi's own `--model` would take a near match. */
import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionContext, ModelRegistry } from "@earendil-works/pi-coding-agent";
import { Failure } from "../errors.ts";
import { OLLAMA } from "../ollama/provider.ts";
import type { Role } from "../roles/role.ts";
import { THINKING_LEVELS, type ThinkingLevel } from "../schema.ts";
import type { Settings } from "../settings.ts";
import { modelName, ollamaId } from "./names.ts";
import { notFound } from "./not-found.ts";

const REFRESH_MS = 2000;

export interface Choice {
  model: Model<Api>;
  /** Undefined leaves it to Pi's default. */
  thinking?: ThinkingLevel;
}

/** The names to try, in order. */
export function candidates(role: Role, settings: Settings): string[] {
  return [role.model, settings.model].find((names) => names?.length) ?? ["inherit"];
}

export async function resolveModel(
  name: string,
  role: Role,
  settings: Settings,
  ctx: ExtensionContext,
): Promise<Choice> {
  const aliases = new Map(Object.entries(settings.aliases ?? {}));
  // An id or an alias may itself end in what looks like a level.
  const [typed, suffix] = splitLevel(name, (whole) => aliases.has(whole) || Boolean(match(whole, ctx)));
  const [wanted, aliasLevel] = splitLevel(aliases.get(typed) ?? typed, (whole) => Boolean(match(whole, ctx)));
  const model = match(wanted, ctx) ?? (await refresh(ctx.modelRegistry).then(() => match(wanted, ctx)));
  if (!model) throw await notFound(wanted, ctx.modelRegistry);

  const own = role.model?.length ? suffix : undefined;
  const inherited = wanted === "inherit" ? ctx.thinkingLevel : undefined;
  return { model, thinking: own ?? role.thinking ?? suffix ?? aliasLevel ?? settings.thinking ?? inherited };
}

function splitLevel(name: string, isWhole: (name: string) => boolean): [string, ThinkingLevel?] {
  const level = THINKING_LEVELS.find((one) => name.endsWith(`:${one}`));
  return level && !isWhole(name) ? [name.slice(0, -level.length - 1), level] : [name];
}

function match(name: string, ctx: ExtensionContext): Model<Api> | undefined {
  if (name === "inherit") return ctx.model;
  const available = ctx.modelRegistry.getAvailable();
  const ours = available.filter(({ provider }) => provider === OLLAMA);
  const theirs = available.filter(({ provider }) => provider !== OLLAMA);
  const ourId = ollamaId(name, ctx.modelRegistry) ?? name;
  for (const tag of ["", ":latest"]) {
    const sameId = theirs.filter(({ id }) => id === name + tag);
    const found =
      theirs.find((model) => modelName(model) === name + tag) ??
      available.find(({ provider, id }) => provider === ctx.model?.provider && id === name + tag);
    if (found) return found;
    if (sameId.length > 1) {
      throw new Failure("MODEL_NOT_FOUND", `the name is ambiguous. Use one of ${sameId.map(modelName).join(", ")}.`);
    }
    const last = sameId[0] ?? ours.find(({ id }) => id === ourId + tag);
    if (last) return last;
  }
  return undefined;
}

let refreshing: Promise<unknown> | undefined;

/** The model may have been pulled since Pi started. Callers share one refresh, since a second would cancel the first. */
export function refresh(registry: ModelRegistry): Promise<unknown> {
  refreshing ??= registry
    .refresh({ providers: [OLLAMA, "llama.cpp"], allowNetwork: true, signal: AbortSignal.timeout(REFRESH_MS) })
    .finally(() => {
      refreshing = undefined;
    });
  return refreshing;
}
