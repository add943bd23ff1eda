/** One file's bytes → what it says, and what is wrong with it. Never throws. */

import { basename, dirname } from "node:path";
import { Type } from "typebox";
import { messageOf } from "../errors.ts";
import { extensionSource, userPath } from "../paths.ts";
import { readKeys } from "../schema.ts";
import { fold } from "../text/names.ts";
import { oneLine } from "../text/printable.ts";
import { ForeignKeys, respell, translateKeys } from "./foreign.ts";
import { type Document, readDocument, SyntaxProblem } from "./frontmatter.ts";
import { type Problem, type Role, RoleSchema } from "./role.ts";
import { readToolRules, ToolKeys, type ToolRules } from "./tools.ts";

const Keys = Type.Object({ ...RoleSchema.properties, ...ToolKeys.properties, ...ForeignKeys.properties });
/** Misspelling one of these would give the child more than its author meant. */
const RESTRICTING = [...Object.keys(ToolKeys.properties), "sandbox", "worktree", "invocation"];
/** Other agents' keys that only look like a slip of ours. */
const LOOKALIKES = ["hooks", "tags", "role", "goal", "code", "type", "temp", "version"];
const NOT_ROLES = /^(readme([._-].*)?|licen[cs]e|changelog|contributing|agents|claude|index)\.md$/i;

export interface Draft {
  name: string;
  file: string;
  /** Absent if the file cannot be read as a role at all. */
  role?: Omit<Role, "tools">;
  rules?: ToolRules;
  lines?: Document["lines"];
  problems: Problem[];
}

/** Undefined for a file that is not meant as a role, such as a README. */
export function parseRole(file: string, bytes: Buffer): Draft | undefined {
  const top = bytes.toString("utf8", 0, 8000);
  if (NOT_ROLES.test(basename(file)) && !/^\s*---.*?\n(name|description) *:/is.test(top)) return undefined;
  try {
    return draftRole(file, readDocument(decode(bytes)));
  } catch (error) {
    // A broken file must still shadow the role that it was meant to replace.
    const name = /^[ \t]*name *:[ \t]*["']?([^"'#\r\n]+)/im.exec(top)?.[1];
    return brokenRole(file, messageOf(error), error instanceof SyntaxProblem ? error.line : undefined, name);
  }
}

export function brokenRole(file: string, message: string, line?: number, name = nameOf(file)): Draft {
  return { name: slug(name), file, problems: [{ severity: "error", file, line, message }] };
}

/** Keeps a BOM, so that a rewritten file does. */
export function decode(bytes: Buffer): string {
  try {
    // UTF-16 without a BOM is valid UTF-8, but for its NULs.
    if (!bytes.includes(0)) return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {}
  throw new Error("it is not UTF-8 text. Save it as UTF-8.");
}

export function draftRole(file: string, { data = {}, body, lines }: Document): Draft {
  const { values, remarks } = readKeys(Keys, Object.fromEntries(Object.entries(data).map(respell)));
  const { disabled, ...translated } = translateKeys(values);
  const problems: Problem[] = [];
  const report = (severity: Problem["severity"], key: string, message: string): void => {
    problems.push({ severity, file, line: lines.get(fold(key)), message });
  };

  for (const { kind, key, meant, message } of remarks) {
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
    report(
      "error",
      "session",
      `\`session: persistent\` cannot go with \`${worktree ? "worktree" : "steps"}\`. Remove one.`,
    );
  }

  const folder = dirname(file);
  const rules = readToolRules(values);
  const { tools: _, ...keys } = values;
  const role = {
    ...keys,
    name,
    maxTurns: values.maxTurns ?? translated.maxTurns,
    invocation: translated.invocation ?? values.invocation,
    worktree,
    steps: values.steps?.length
      ? values.steps.map((step) => (typeof step === "string" ? { agent: step } : step))
      : undefined,
    sandbox: values.sandbox ? { allowedDomains: [], ...(values.sandbox === true ? {} : values.sandbox) } : undefined,
    description: values.description || (body.split("\n", 1)[0] ?? "").replace(/^#+ */, ""),
    body,
    extensions: values.extensions?.map((source) => extensionSource(source, folder)),
    skills: values.skills?.map((skill) => (/[/\\]|^[.~]|\.md$/i.test(skill) ? userPath(skill, folder) : skill)),
    limitsTools: rules.readOnly || rules.allow.length + rules.deny.length > 0,
  };
  return { name: name || slug(nameOf(file)), file, role, rules, lines, problems };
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
