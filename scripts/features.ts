// The features as their manifests declare them, and the lint rules that follow from that. Run it to write those rules.
import { writeFileSync } from "node:fs";
import "../src/features/index.ts";
import { features } from "../src/kernel/registry.ts";

export const RULES_FILE = new URL("../biome.features.json", import.meta.url);

/** For each feature's name, the names of those that it needs. */
export const needs = new Map(features().map(({ name, needs = [] }) => [name, needs]));

/** The feature, and all that cannot do without it. */
export function withDependents(name: string): string[] {
  const direct = [...needs].filter(([, needed]) => needed.includes(name));
  return [...new Set([name, ...direct.flatMap(([other]) => withDependents(other))])];
}

function forbid(includes: string[], group: string[], message: string): string {
  const noRestrictedImports = { level: "error", options: { patterns: [{ group, message }] } };
  return JSON.stringify({ includes, linter: { rules: { style: { noRestrictedImports } } } });
}

export function lintRules(): string {
  const overrides = [
    forbid(["src/kernel/**", "src/ollama/**"], ["**/features/**"], "Only the entries in src/ may import a feature."),
    ...[...needs].map(([name, needed]) => {
      const others = [...needs.keys()].filter((other) => other !== name && !needed.includes(other));
      return forbid([`src/features/${name}/**`], [`**/{${others}}/**`], "Add it to `needs`, and run `npm run format`.");
    }),
  ];
  return `{ "overrides": [\n${overrides.join(",\n")}\n] }\n`;
}

if (import.meta.main) writeFileSync(RULES_FILE, lintRules());
