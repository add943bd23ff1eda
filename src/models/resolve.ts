/** From the names in a role and the settings to exactly one model. Pi's own `--model` would take a near match. */
import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Failure } from "../errors.ts";
import type { Role } from "../roles/role.ts";
import { THINKING_LEVELS, type ThinkingLevel } from "../schema.ts";
import type { Settings } from "../settings.ts";
import { byLikeness } from "../text/names.ts";

export interface Choice {
  model: Model<Api>;
  /** Undefined leaves it to Pi's default. */
  thinking?: ThinkingLevel;
}

export function modelName({ provider, id }: Model<Api>): string {
  return `${provider}/${id}`;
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
  const [stem, level] = splitLevel(name);
  // An id may itself end in what looks like a level.
  const whole = match(name, ctx);
  const model = whole ?? (level && match(stem, ctx));
  if (!model) throw notFound(stem, ctx);

  const suffix = whole ? undefined : level;
  const inherited = stem === "inherit" ? ctx.thinkingLevel : undefined;
  const own = role.model?.length ? suffix : undefined;
  return { model, thinking: own ?? role.thinking ?? suffix ?? settings.thinking ?? inherited };
}

function splitLevel(name: string): [string, ThinkingLevel?] {
  const level = THINKING_LEVELS.find((one) => name.endsWith(`:${one}`));
  return level ? [name.slice(0, -level.length - 1), level] : [name];
}

function match(name: string, ctx: ExtensionContext): Model<Api> | undefined {
  if (name === "inherit") return ctx.model;
  const available = ctx.modelRegistry.getAvailable();
  for (const wanted of [name, `${name}:latest`]) {
    const named = available.find((model) => modelName(model) === wanted);
    const sameId = available.filter(({ id }) => id === wanted);
    const found = named ?? sameId.find(({ provider }) => provider === ctx.model?.provider);
    if (found) return found;
    if (sameId.length > 1) {
      throw new Failure("MODEL_NOT_FOUND", `the name is ambiguous. Use one of ${sameId.map(modelName).join(", ")}.`);
    }
    if (sameId[0]) return sameId[0];
  }
  return undefined;
}

function notFound(name: string, { modelRegistry }: ExtensionContext): Failure {
  const locked = modelRegistry.getAll().find((model) => modelName(model) === name);
  if (locked) return new Failure("AUTH_FAILED", `there are no credentials for it. Run /login ${locked.provider}.`);

  const available = modelRegistry.getAvailable();
  const label = name.includes("/") ? modelName : ({ id }: Model<Api>): string => id;
  const likely = byLikeness(name, [...new Set(available.map(label))]);
  const nearest = likely.flatMap((near) => available.filter((model) => label(model) === near)).slice(0, 3);
  const hint = nearest.length > 0 ? `The nearest are ${nearest.map(modelName).join(", ")}.` : "None is available.";
  return new Failure("MODEL_NOT_FOUND", `Pi has no model of exactly this name. ${hint}`);
}
