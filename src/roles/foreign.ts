/** Other agents' keys that have an equivalent here. Their ways of restricting tools are in tools.ts. */
import { type Static, Type } from "typebox";
import { normalizeName } from "../text/names.ts";

export const ForeignKeys = Type.Partial(
  Type.Object({
    maxSteps: Type.Integer({ minimum: 1 }),
    disable: Type.Boolean(),
    disabled: Type.Boolean(),
    enabled: Type.Boolean(),
    disableModelInvocation: Type.Boolean(),
    infer: Type.Boolean(),
    mode: Type.Unknown(),
    isolation: Type.Unknown(),
  }),
);

/** Before the keys are read: OpenCode's `steps` is a number of turns, and an empty list of tools is none. */
export function respell([key, value]: [string, unknown]): [string, unknown] {
  if (normalizeName(key) === "steps" && /^\d+$/.test(String(value))) return ["maxSteps", value];
  return [key, /^(allowed)?tools$/.test(normalizeName(key)) ? value || [] : value];
}

export function translateKeys(keys: Static<typeof ForeignKeys>): {
  maxTurns?: number;
  invocation?: "manual";
  worktree?: true;
  disabled: boolean;
} {
  const manual = keys.disableModelInvocation || keys.infer === false || keys.mode === "primary";
  return {
    maxTurns: keys.maxSteps,
    invocation: manual ? "manual" : undefined,
    worktree: keys.isolation === "worktree" || undefined,
    disabled: keys.disable || keys.disabled || keys.enabled === false,
  };
}
