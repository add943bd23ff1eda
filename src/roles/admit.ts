/** Judges one parsed role by where it comes from, and by what the parent has. */

import { covers, READ_ONLY_TOOLS } from "../core/tools.ts";
import { messageOf } from "../errors.ts";
import type { Settings } from "../settings.ts";
import type { Draft } from "./parse.ts";
import type { Problem, Role, Sandbox } from "./role.ts";
import { DELEGATION_TOOLS } from "./tool-names.ts";
import { selectTools } from "./tools.ts";
import { HOW_TO_TRUST, overreach } from "./trust.ts";

export interface Place {
  scope: "bundled" | "user" | "project";
  path: string;
  /** The project's folder, if it lacks explicit trust. */
  untrusted?: string;
}

export interface Surroundings {
  cwd: string;
  settings: Settings;
  /** Every tool that the parent knows, and those that it may use. */
  installedTools: string[];
  usableTools: string[];
}

export interface Entry {
  name: string;
  file: string;
  place: Place;
  /** What the file says, also if it may not run: see `runnable`. */
  role?: Role;
  overrides?: Entry;
  lines?: Draft["lines"];
  problems: Problem[];
}

export function runnable(entry: Entry): Role | undefined {
  return entry.problems.some(({ severity }) => severity !== "warning") ? undefined : entry.role;
}

export function admit(draft: Draft, place: Place, around: Surroundings, overrides?: Entry): Entry {
  const { name, file, rules, lines } = draft;
  const entry: Entry = { name, file, place, overrides, lines, problems: [...draft.problems] };
  if (!draft.role || !rules) return entry;
  const report = (severity: Problem["severity"], key: string, message: string): void => {
    entry.problems.push({ severity, file, line: lines?.get(key), message });
  };

  const open = Boolean(draft.role.extensions?.length || around.settings.extensions.length);
  const { tools, findings } = selectTools(rules, around.installedTools, open);
  for (const { severity, message } of findings) report(severity, "tools", message);
  entry.role = { ...draft.role, tools };

  // A chain has no tools of its own.
  const limited = (place.scope === "bundled" || place.untrusted) && !entry.role.steps;
  const lacking = limited ? beyondParent(tools, around) : undefined;
  if (lacking) {
    const fix = place.untrusted ? HOW_TO_TRUST : `Enable it, or make the role your own with /subagents edit ${name}.`;
    report("error", "tools", `it needs \`${lacking}\`, which the parent lacks. ${fix}`);
  }
  try {
    const [key, what] =
      (place.untrusted && overreach(entry.role, place.untrusted, around.cwd, replacedSandbox(overrides))) || [];
    if (key) report("error", key, `it ${what}, but ${place.untrusted} is not trusted. ${HOW_TO_TRUST}`);
  } catch (error) {
    report("error", "", messageOf(error));
  }
  return entry;
}

/** The first of these tools that would give a child more power than its parent has. */
export function beyondParent(tools: string[], { installedTools, usableTools }: Surroundings): string | undefined {
  return tools.find((entry) => {
    if (READ_ONLY_TOOLS.includes(entry) || DELEGATION_TOOLS.includes(entry)) return false;
    const meant = installedTools.filter((tool) => covers(entry, tool));
    return meant.length === 0 || meant.some((tool) => !usableTools.includes(tool));
  });
}

/** The sandbox that an untrusted role must keep. An untrusted role in between, which may be broken, cannot lift it. */
function replacedSandbox(replaced: Entry | undefined): Sandbox | undefined {
  if (!replaced?.place.untrusted) return replaced?.role?.sandbox;
  return replacedSandbox(replaced.overrides) ?? replaced.role?.sandbox;
}
