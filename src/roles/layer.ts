/** One source of a role's keys, such as its frontmatter or its entry in the settings, read as this package's own keys. */
import { dirname, isAbsolute } from "node:path";
import { type Static, Type } from "typebox";
import { extensionSource, userPath } from "../core/paths.ts";
import { RoleSchema } from "../core/role.ts";
import { plainName, readKeys, seemsToRestrict } from "../core/schema.ts";
import { likelyTypoOf, normalizeName } from "../text/names.ts";
import { oneLine } from "../text/printable.ts";
import type { Diagnostic } from "./diagnostics.ts";
import { FOREIGN_KEYS, respell, type Translation, UNSUPPORTED_KEYS } from "./foreign.ts";
import { type Dialect, dialectOf, ToolKeys } from "./tool-rules.ts";

const Keys = Type.Object({
  ...RoleSchema.properties,
  ...ToolKeys.properties,
  ...Object.fromEntries(Object.entries(FOREIGN_KEYS).map(([name, { schema }]) => [name, Type.Optional(schema)])),
});
/** Misspelling one of these would give the child more than its author meant. */
const RESTRICTING = [
  ...Object.keys(ToolKeys.properties).filter((key) => key !== "hooks"),
  "sandbox",
  "worktree",
  "invocation",
];
/** Other agents' keys that only look like a typo of a known key. */
const LOOKALIKES = ["tags", "role", "goal", "code", "type", "temp", "version"];

export type Values = Translation & Static<typeof ToolKeys>;

/** Where a key is written, and how. */
export interface Origin {
  file: string;
  line?: number;
  spelling: string;
}

export interface Layer {
  values: Values;
  origins: Map<string, Origin>;
  dialect: Dialect;
  /** Each with the key that it is about, since a later layer may replace that key. */
  diagnostics: (Diagnostic & { key: string })[];
}

/** A role file may hold any other tool's keys. In the settings, `isAllOurs`, a key that does nothing is a mistake. */
export function readLayer(
  file: string,
  data: Record<string, unknown>,
  lines = new Map<string, number>(),
  isAllOurs = false,
): Layer {
  const { values: read, diagnostics: mistakes } = readKeys(Keys, Object.fromEntries(Object.entries(data).map(respell)));
  const layer: Layer = { values: {}, origins: new Map(), dialect: dialectOf(file, data), diagnostics: [] };
  const lineOf = (key: string): number | undefined => lines.get(normalizeName(key));
  const report = (severity: Diagnostic["severity"], key: string, message: string): void => {
    layer.diagnostics.push({ severity, file, line: lineOf(key), message, key });
  };

  for (const { kind, key, meant, message } of mistakes) {
    if (kind === "wrong" || Object.hasOwn(Keys.properties, key)) {
      report(Object.hasOwn(FOREIGN_KEYS, key) && !FOREIGN_KEYS[key]?.isStrict ? "warning" : "error", key, message);
    } else if (UNSUPPORTED_KEYS.some((name) => normalizeName(name) === normalizeName(key))) {
      report("warning", key, `\`${key}\` has no equivalent here, and is ignored.`);
    } else if (meant && !LOOKALIKES.includes(key)) {
      report(RESTRICTING.includes(meant) || seemsToRestrict(key) ? "error" : "warning", key, message);
    } else if (!meant && (seemsToRestrict(key) || likelyTypoOf(plainName(key), RESTRICTING))) {
      const fix = "Use `tools`, `disallowedTools` or `permission`, or remove it.";
      report(
        "error",
        key,
        `unknown key \`${oneLine(key, 80)}\` seems to restrict the role, and would not hold. ${fix}`,
      );
    } else if (isAllOurs) report("warning", key, message.replace(/ The keys are .*/, ""));
  }

  // A key of this package wins over another tool's, unless that one keeps the role from the parent.
  const entries = Object.entries(read);
  const isForeign = ([key]: [string, unknown]): boolean => Object.hasOwn(FOREIGN_KEYS, key);
  for (const [spelling, value] of [...entries.filter(isForeign), ...entries.filter((entry) => !isForeign(entry))]) {
    const translated = FOREIGN_KEYS[spelling]?.translate(value as never) ?? { [spelling]: value };
    for (const [key, meaning] of Object.entries(translated)) {
      if ((key === "invocation" && layer.values.invocation === "manual") || (key === "isOff" && layer.values.isOff))
        continue;
      Object.assign(layer.values, { [key]: meaning });
      layer.origins.set(key, { file, line: lineOf(spelling), spelling });
    }
  }

  const { values } = layer;
  const folder = dirname(file);
  if (values.extensions?.includes("*")) {
    const fix = "Name any other, such as one that guards tools, in `extensions`.";
    report("warning", "extensions", `of the parent's extensions, it gets only those behind its tools. ${fix}`);
  }
  if (typeof values.output === "string" && !values.output.startsWith("{")) {
    const isSchemaFile = /\.json$/i.test(values.output);
    // In another tool, it names a file for the answer to be written to.
    if (!isSchemaFile)
      report("warning", "output", "`output` is ignored, since it is no JSON Schema and no `.json` file.");
    if (!isSchemaFile) values.output = undefined;
    else if (isAbsolute(file)) values.output = userPath(values.output, folder);
  }
  values.extensions &&= values.extensions
    .filter((source) => source !== "*")
    .map((source) => extensionSource(source, folder));
  values.skills &&= values.skills.map((skill) => (/[/\\]|^[.~]|\.md$/i.test(skill) ? userPath(skill, folder) : skill));
  return layer;
}
