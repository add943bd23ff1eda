/** The options of one call. They are read like the keys of a role, so other tools' spellings work here too. */
import { RoleSchema } from "../core/role.ts";
import { type CallOption, USER_OPTIONS } from "../core/settings.ts";
import { readLayer, type Values } from "../roles/layer.ts";
import { ToolKeys } from "../roles/tool-rules.ts";
import { normalizeName } from "../text/names.ts";

const CHOICES = ["model", "thinking", "timeout", "cwd", "check", "fork", "output"] as const;
const LIMITS = ["timeout", "maxTurns", "cwd", "sandbox", "worktree", ...Object.keys(ToolKeys.properties)];

export interface CallOptions {
  /** These replace the role's keys. */
  choices: Pick<Values, (typeof CHOICES)[number]>;
  /** These can only narrow the role. */
  limits: Values;
  background?: boolean;
  /** The run to continue, as it was named. */
  resume?: string;
  /** The run in whose waiting worktree to work. */
  in?: string;
  /** The names of the arguments that have no effect. */
  ignored: string[];
  /** Why the call cannot run as it was meant. */
  mistake?: string;
}

/** `offered` is what the parent's model may choose. The user and a program, who give none, may choose all. */
export function readOptions(given: Record<string, unknown>, offered?: readonly CallOption[]): CallOptions {
  const options: CallOptions = { choices: {}, limits: {}, ignored: [] };
  const mayChoose = (key: string): boolean => (offered ?? USER_OPTIONS).some((name) => name === key);

  for (const [typed, value] of Object.entries(given)) {
    // A model fills in the arguments that it has no use for.
    if (value === undefined || value === null || value === "" || value === 0) continue;
    if (normalizeName(typed) === "resume") {
      if (/^(false|no|none|null)$/i.test(String(value))) continue;
      if (mayChoose("resume")) options.resume = String(value).trim();
      else options.ignored.push(typed);
      continue;
    }
    if (typed === "in" && mayChoose("in")) {
      options.in = String(value).trim();
      continue;
    }

    const { values, diagnostics } = readLayer("call", { [typed]: value });
    const error = diagnostics.find(({ severity }) => severity === "error");
    const [key = error?.key ?? ""] = Object.keys(values);
    // For the parent's model, `timeout` and `cwd` are limits, or it could undo what the user has set.
    const isLimit = LIMITS.includes(key) && (offered || !CHOICES.some((choice) => choice === key));
    const isSlipOfLimit = error && !(key in RoleSchema.properties);
    if (!(isLimit || isSlipOfLimit || mayChoose(key))) options.ignored.push(typed);
    else if (error) options.mistake ??= error.message;
    else if (key === "output" && !values.output)
      options.mistake ??= "`output` must be a JSON Schema, or a `.json` file.";
    else if (key === "background") options.background = values.background;
    else Object.assign(isLimit ? options.limits : options.choices, values);
  }

  const { worktree } = options.limits;
  if (typeof worktree === "object") {
    options.ignored.push(...Object.keys(worktree).map((key) => `worktree.${key}`));
    options.limits.worktree = true;
  }
  return options;
}
