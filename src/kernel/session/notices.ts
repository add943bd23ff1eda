/** What the user is told, unasked, about the roles and the settings: a few lines, the worst first. */

import { agentPath, isWithin, packagePath } from "../paths.ts";
import { features } from "../registry.ts";
import { formatDiagnostic, summarizeDiagnostics } from "../roles/diagnostics.ts";
import { listRoles } from "../roles/find.ts";
import { isCloudName } from "../run/aliases.ts";
import { candidates, isAvailable, modelNames } from "../run/resolve-model.ts";
import { likelyTypoOf } from "../text/names.ts";
import { listOf } from "../text/printable.ts";
import type { Host } from "./host.ts";
import type { Setup } from "./setups.ts";

/** Adds each problem to `reported`, and leaves out those that are there already. */
export function newProblems({ settings, catalog }: Setup, reported: Set<string>): string[] {
  const isNew = (text: string): boolean => !reported.has(text) && Boolean(reported.add(text));
  // An error that takes away a role which would otherwise run comes first.
  const ofReplacing = [...catalog.entries.values()].flatMap((entry) => (entry.overrides ? entry.diagnostics : []));
  // A bundled role that a read-only parent cannot use is no mistake of the user's.
  const bundled = packagePath("agents");
  const diagnostics = [...ofReplacing, ...catalog.diagnostics].filter(
    (one) => isNew(formatDiagnostic(one)) && !isWithin(one.file, bundled),
  );
  return [...settings.problems.filter(isNew), ...summarizeDiagnostics(diagnostics)];
}

/** Call this once other extensions have had the time to register their providers. */
export function modelProblems(setup: Setup, host: Host): string[] {
  return [
    ...features().flatMap(({ checkSettings }) => checkSettings?.(setup, host) ?? []),
    ...missingModels(setup, host),
  ];
}

function missingModels({ catalog, settings }: Setup, host: Host): string[] {
  const withModels = listRoles(catalog, "user").filter((role) => role.model?.length && !role.members);
  const missing = [...Map.groupBy(withModels, (role) => `${role.isModelChosen} ${role.model}`).values()]
    .filter(([role]) => role && !candidates(role, settings).some((name) => isAvailable(name, role, settings, host)))
    .flat();
  if (missing.length === 0) return [];
  const models = [...new Set(missing.flatMap((role) => role.model ?? []))];
  const who = missing.length > 1 ? `${missing.length} roles name models` : `${missing[0]?.name} names a model`;
  const { model: parent } = host.parentModel();
  const line = `"aliases": { "*": ${JSON.stringify(parent ? `${parent.provider}/${parent.id}` : "inherit")} }`;
  // Any other name is more likely a typo, or a model that is not installed yet.
  const needsAlias =
    !settings.aliases?.["*"] && missing.some((role) => !role.isModelChosen && role.model?.some(isCloudName));
  const installed = modelNames(host.models);
  const withoutProvider = (name: string): string => name.replace(/^[^/]*\//, "");
  const typo = models.length === 1 && likelyTypoOf(withoutProvider(models[0] ?? ""), installed.map(withoutProvider));
  const meant = typo && installed.find((name) => withoutProvider(name) === typo);
  const fix = needsAlias
    ? `To use one of yours, add ${line} under "pi-subagent" in ${agentPath("settings.json")}.`
    : meant
      ? `Did you mean ${meant}?`
      : "/subagents doctor says why.";
  return [`${who} that Pi doesn't have: ${listOf(models)}. ${fix}`];
}
