/** One file's bytes → what it says, and what is wrong with it. Never throws. */

import { basename, dirname } from "node:path";
import { Type } from "typebox";
import { messageOf } from "../core/errors.ts";
import { extensionSource, userPath } from "../core/paths.ts";
import { type RoleKeys, RoleSchema, type Step } from "../core/role.ts";
import { readKeys } from "../core/schema.ts";
import type { ToolRules } from "../core/tools.ts";
import { normalizeName } from "../text/names.ts";
import { oneLine } from "../text/printable.ts";
import { ForeignKeys, respell, translateKeys } from "./foreign.ts";
import { type Document, FrontmatterError, readDocument } from "./frontmatter.ts";
import { readToolRules, ToolKeys } from "./tools.ts";

export const MAX_FILE_BYTES = 256 * 1024;
const Keys = Type.Object({ ...RoleSchema.properties, ...ToolKeys.properties, ...ForeignKeys.properties });
/** Misspelling one of these would give the child more than its author meant. */
const RESTRICTING = [...Object.keys(ToolKeys.properties), "sandbox", "worktree", "invocation"];
/** Other agents' keys that only look like a typo of a known key. */
const LOOKALIKES = ["hooks", "tags", "role", "goal", "code", "type", "temp", "version"];
const NOT_ROLES = /^(readme([._-].*)?|licen[cs]e|changelog|contributing|agents|claude|index)\.md$/i;

export interface Diagnostic {
  /** A role runs only if all its diagnostics are warnings. "off" means that its author has switched it off. */
  severity: "error" | "warning" | "off";
  file: string;
  line?: number;
  message: string;
}

export function formatDiagnostic({ file, line, message }: Diagnostic): string {
  return `${file}${line ? `:${line}` : ""}: ${message}`;
}

export interface ParsedRole {
  name: string;
  file: string;
  /** Absent if the file cannot be read as a role at all. */
  keys?: RoleKeys;
  steps?: Step[];
  rules?: ToolRules;
  lines?: Document["lines"];
  diagnostics: Diagnostic[];
}

/** Undefined for a file that is not meant as a role, such as a README. `bytes` may stop just past the size limit. */
export function parseRole(file: string, bytes: Buffer): ParsedRole | undefined {
  const top = bytes.toString("utf8", 0, 8000);
  if (NOT_ROLES.test(basename(file)) && !/^\s*---.*?\n(name|description) *:/is.test(top)) return undefined;
  try {
    if (bytes.length > MAX_FILE_BYTES) throw new Error("it is over the limit of 256 KB. Shorten it.");
    return parseDocument(file, readDocument(decode(bytes)));
  } catch (error) {
    // A broken file must still shadow the role that it was meant to replace, also if it is saved as UTF-16.
    const name = /^[ \t]*name *:[ \t]*["']?([^"'#\r\n]+)/im.exec(top.replaceAll("\0", ""))?.[1];
    return brokenRole(file, messageOf(error), error instanceof FrontmatterError ? error.line : undefined, name);
  }
}

export function brokenRole(file: string, message: string, line?: number, name = nameOf(file)): ParsedRole {
  return { name: slug(name), file, diagnostics: [{ severity: "error", file, line, message }] };
}

/** Keeps a BOM, so that a rewritten file does. */
export function decode(bytes: Buffer): string {
  try {
    // UTF-16 without a BOM is valid UTF-8, but for its NULs.
    if (!bytes.includes(0)) return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {}
  throw new Error("it is not UTF-8 text. Save it as UTF-8.");
}

export function parseDocument(file: string, { data = {}, body, lines }: Document): ParsedRole {
  const { values, diagnostics: mistakes } = readKeys(Keys, Object.fromEntries(Object.entries(data).map(respell)));
  const { disabled, ...translated } = translateKeys(values);
  const diagnostics: Diagnostic[] = [];
  const report = (severity: Diagnostic["severity"], key: string, message: string): void => {
    diagnostics.push({ severity, file, line: lines.get(normalizeName(key)), message });
  };

  for (const { kind, key, meant, message } of mistakes) {
    if (kind === "wrong" || key in Keys.properties) report("error", key, message);
    else if (meant && !LOOKALIKES.includes(key))
      report(RESTRICTING.includes(meant) ? "error" : "warning", key, message);
  }
  const typedName = values.name || nameOf(file);
  const name = slug(typedName);
  if (!name || /[/\\]|^\./.test(typedName)) {
    report("error", "name", `\`${oneLine(typedName, 60)}\` cannot be a name. Use letters, digits and \`-\`.`);
  }
  if (!body && Object.keys(data).length === 0) report("error", "", "it is empty. Write the role's prompt in it.");

  if (disabled) report("off", "", "it is switched off in its file.");
  const worktree = values.worktree ?? translated.worktree;
  if (values.session === "persistent" && (worktree || values.steps?.length)) {
    const other = worktree ? "worktree" : "steps";
    report("error", "session", `\`session: persistent\` cannot go with \`${other}\`. Remove one.`);
  }

  const folder = dirname(file);
  const rules = readToolRules(values);
  const { tools: _tools, steps: typedSteps = [], ...plainKeys } = values;
  const steps = typedSteps.map((step) => (typeof step === "string" ? { agent: step } : step));
  const keys = {
    ...plainKeys,
    name,
    maxTurns: values.maxTurns ?? translated.maxTurns,
    invocation: translated.invocation ?? values.invocation,
    worktree,
    sandbox: values.sandbox ? { allowedDomains: [], ...(values.sandbox === true ? {} : values.sandbox) } : undefined,
    description: values.description || (body.split("\n", 1)[0] ?? "").replace(/^#+ */, ""),
    body,
    extensions: values.extensions?.map((source) => extensionSource(source, folder)),
    skills: values.skills?.map((skill) => (/[/\\]|^[.~]|\.md$/i.test(skill) ? userPath(skill, folder) : skill)),
    limitsTools: rules.readOnly || rules.allow.length + rules.deny.length > 0,
  };
  return {
    name: name || slug(nameOf(file)),
    file,
    keys,
    steps: steps.length ? steps : undefined,
    rules,
    lines,
    diagnostics,
  };
}

function nameOf(file: string): string {
  return basename(file).replace(/(\.agent|\.chatmode)?\.md$/i, "");
}

/** A name is one word, since it follows `/sub`, and names files. */
export function slug(name: string): string {
  const words = oneLine(name, 200).match(/[\p{L}\p{M}\p{N}_+#.-]+/gu) ?? [];
  return words
    .join("-")
    .replace(/^[.-]+/, "")
    .slice(0, 64)
    .toWellFormed();
}
