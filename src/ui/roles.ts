/** `/subagents roles`: what each role is, and all that is wrong. */
import { messageOf } from "../core/errors.ts";
import type { Role } from "../core/role.ts";
import type { Settings } from "../core/settings.ts";
import { candidates, modelName, resolveModel } from "../models/resolve.ts";
import { roleLine } from "../roles/find.ts";
import { type Diagnostic, formatDiagnostic } from "../roles/parse.ts";
import { type RoleEntry, runnableRole } from "../roles/validate.ts";
import type { Host, Setup } from "../run/scope.ts";
import { estimateTokens } from "../text/tokens.ts";
import { modelLabel } from "./format.ts";

export async function describeRoles({ catalog, settings }: Setup, host: Host): Promise<string> {
  const entries = [...catalog.entries.values()];
  // Many roles share a model, and each lookup of a missing model asks the servers again.
  const models = new Map<string, string>();
  for (const role of entries.flatMap(({ role }) => (role && !role.steps ? role : []))) {
    for (const name of candidates(role, settings)) {
      if (!models.has(name)) models.set(name, await describeModel(name, role, settings, host));
    }
  }
  const blocks = entries.map((entry) => describeEntry(entry, settings, models));
  const ofRoles = new Set(entries.flatMap(({ diagnostics }) => diagnostics));
  const others = [
    ...settings.problems,
    ...catalog.diagnostics.filter((one) => !ofRoles.has(one)).map(describeDiagnostic),
  ];
  return [...(blocks.length > 0 ? blocks : ["There are no roles."]), others.join("\n")].join("\n\n").trim();
}

function describeEntry(entry: RoleEntry, settings: Settings, models: Map<string, string>): string {
  const { name, file, place, role, overrides, diagnostics } = entry;
  const rows = [["file", file], ...(overrides ? [["overrides", overrides.file]] : [])];
  if (role?.steps) rows.push(["steps", role.steps.map(({ agent }) => agent).join(" → ")]);
  else if (role) {
    for (const wanted of candidates(role, settings)) rows.push(["model", models.get(wanted) ?? wanted]);
    rows.push(["tools", role.tools.join(", ") || "none"]);
  }
  // A role costs its line in the prompt, and its name in the tool's schema.
  const tokens =
    role && runnableRole(entry) && role.invocation !== "manual" && estimateTokens(`${roleLine(role)}\n"${name}"`);
  rows.push([
    "cost",
    tokens ? `about ${tokens} tokens in each of the parent's requests` : "none: the parent is not told of it",
  ]);
  const lines = [
    ...rows.map(([label = "", value]) => label.padEnd(10) + value),
    ...diagnostics.map(describeDiagnostic),
  ];
  return [`${name} (${place.scope})`, ...lines].join("\n  ");
}

async function describeModel(name: string, role: Role, settings: Settings, host: Host): Promise<string> {
  try {
    const resolved = modelLabel(modelName((await resolveModel(name, role, settings, host)).model));
    return `${name === resolved ? name : `${name} → ${resolved}`}, available`;
  } catch (error) {
    return `${name}, not available: ${messageOf(error)}`;
  }
}

function describeDiagnostic(diagnostic: Diagnostic): string {
  return diagnostic.severity.padEnd(10) + formatDiagnostic(diagnostic);
}
