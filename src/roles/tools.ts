/** Reads every way in which a file can grant or deny tools. Where the meaning is in doubt, the role gets fewer tools. */
import { type Static, Type } from "typebox";
import { ToolList } from "../core/role.ts";
import { isRecord } from "../core/schema.ts";
import { DELEGATION_TOOLS, OWN_TOOLS, permits, SHELL_TOOLS, type ToolRules } from "../core/tools.ts";
import { likelyTypoOf, normalizeName, sortBySimilarity } from "../text/names.ts";
import { oneLine } from "../text/printable.ts";
import { DEFAULT_TOOLS, equivalents, isForeignTool, SEARCH_TOOLS } from "./tool-names.ts";

const Verdict = Type.Enum(["allow", "ask", "deny"]);
const Permission = Type.Union([
  Type.Enum(["allow", "ask", "deny", "read-only"]),
  Type.Record(Type.String(), Type.Union([Verdict, Type.Record(Type.String(), Verdict), Type.Array(Type.String())])),
]);

/** `tools`, and the keys with which other agents restrict a role. */
export const ToolKeys = Type.Partial(
  Type.Object({
    tools: ToolList,
    allowedTools: ToolList,
    disallowedTools: ToolList,
    deniedTools: ToolList,
    denyTools: ToolList,
    excludeTools: ToolList,
    permission: Permission,
    permissions: Permission,
    readonly: Type.Boolean(),
    permissionMode: Type.String(),
    sandboxMode: Type.String(),
  }),
);

export function readToolRules(keys: Static<typeof ToolKeys>): ToolRules {
  const modes = [keys.permissionMode, keys.sandboxMode, keys.permission, keys.permissions];
  const readOnly =
    keys.readonly || modes.some((mode) => typeof mode === "string" && /^(plan|readonly)$/.test(normalizeName(mode)));
  const rules: ToolRules = { allow: [], deny: [], readOnly };

  for (const list of [keys.tools, keys.allowedTools]) {
    if (isRecord(list)) readSwitches(Object.entries(list), rules);
    else if (list !== undefined) readList(split(list), rules);
  }
  for (const list of [keys.disallowedTools, keys.deniedTools, keys.denyTools, keys.excludeTools]) {
    rules.deny.push(...(isRecord(list) ? Object.keys(list) : split(list ?? [])));
  }
  for (const permission of [keys.permission, keys.permissions]) {
    if (permission === "deny" || permission === "ask") rules.allow.push([]);
    if (isRecord(permission)) readPermissions(permission, rules);
  }
  return rules;
}

/** Splits on commas and spaces, but not inside `Bash(git diff, git log)`. */
function split(list: string | string[]): string[] {
  return (
    [list]
      .flat()
      .join(",")
      .match(/[^\s,;()]+(?:\s*\([^)]*\)?)?/g) ?? []
  );
}

function readList(names: string[], rules: ToolRules): void {
  const signed = names.length > 0 && names.every((name) => /^[-+!]/.test(name));
  rules.deny.push(...names.filter((name) => /^[-!]/.test(name)).map((name) => name.slice(1)));
  const granted = names.filter((name) => !/^[-!]/.test(name)).map((name) => name.replace(/^\+/, ""));
  rules.allow.push(signed ? ["*", ...granted] : granted);
}

/** A map that switches some tools off leaves `read` on, as it does in OpenCode. */
function readSwitches(switches: [string, boolean][], rules: ToolRules): void {
  const on = switches.filter(([, value]) => value).map(([name]) => name);
  const off = switches.filter(([, value]) => !value).map(([name]) => name);
  rules.deny.push(...off.filter((name) => name !== "*"));
  if (off.length === 0 || off.includes("*")) rules.allow.push(on);
  else if (on.length > 0) rules.allow.push(["read", ...on]);
}

/** A child can ask nobody, and Pi has no rules by command or path: all but a plain `allow` denies the tool. */
function readPermissions(permissions: Record<string, string | string[] | object>, rules: ToolRules): void {
  const allowed: string[] = [];
  for (const [name, rule] of Object.entries(permissions)) {
    const names = name === "edit" ? ["edit", "write"] : [name];
    if (Array.isArray(rule) && name === "allow") rules.allow.push(split(rule));
    else if (Array.isArray(rule)) rules.deny.push(...(name === "deny" || name === "ask" ? split(rule) : names));
    else if ((isRecord(rule) ? Object.values(rule) : [rule]).every((one) => one === "allow")) allowed.push(...names);
    else if (name !== "*") rules.deny.push(...names);
  }
  if ("*" in permissions && !allowed.includes("*")) rules.allow.push(allowed);
}

type ToolDiagnostic = { severity: "error" | "warning"; message: string };

/**
 * Gives the rules in Pi's names, as `toolLimits`, and the tools that a child gets by them. `installed` is what the parent
 * has. If the child `loadsExtensions` that the parent may lack, an unknown name is left for the child to check.
 */
export function selectTools(
  rules: ToolRules,
  installed: string[],
  loadsExtensions: boolean,
): { tools: string[]; toolLimits: ToolRules; diagnostics: ToolDiagnostic[] } {
  const known = [...OWN_TOOLS, ...DELEGATION_TOOLS, ...installed];
  const diagnostics: ToolDiagnostic[] = [];
  const leaveOut = (severity: ToolDiagnostic["severity"], name: string, why: string): string[] => {
    diagnostics.push({ severity, message: `tool \`${oneLine(name, 60)}\` ${why}` });
    return [];
  };
  const translate = (name: string): string[] | undefined => {
    // Pi spells a server's `-` as `_`, and `mcp__server` alone means all of its tools.
    if (/^mcp_(_[\w-]*\*?|\*)$/i.test(name)) {
      const tool = `mcp${name.slice(3).replaceAll("-", "_")}`;
      return [tool.endsWith("*") || tool.split("__").length > 2 ? tool : `${tool}__*`];
    }
    if (name === "codesearch" && !known.includes(name)) return undefined; // OpenCode's, which searches the web
    const tool = known.includes(name) ? name : known.find((other) => normalizeName(other) === normalizeName(name));
    return tool ? [tool] : equivalents(name);
  };
  const grant = (name: string): string[] => {
    if (name.includes("(")) return leaveOut("warning", name, "is left out: Pi cannot enforce a pattern.");
    const tools = translate(name);
    if (tools) return tools;
    if (isForeignTool(name) || name.includes("*"))
      return leaveOut("warning", name, "is left out: Pi has no such tool.");
    if (loadsExtensions && /^\w[\w.-]*$/.test(name)) return [name];
    return leaveOut("error", name, `is unknown. Did you mean \`${sortBySimilarity(name, known)[0]}\`?`);
  };
  const deny = (entry: string): string[] => {
    const name = entry.replace(/\s*\(.*/s, "");
    if (name !== entry) leaveOut("warning", entry, `is denied as a whole: Pi cannot enforce a pattern.`);
    const tools = translate(name);
    const meant = !tools && !isForeignTool(name) && likelyTypoOf(name, known);
    if (meant) return leaveOut("error", name, `is unknown. Did you mean \`${meant}\`?`);
    return tools?.includes("bash") ? [...tools, ...SHELL_TOOLS] : (tools ?? [name]);
  };

  const toolLimits = {
    ...rules,
    deny: rules.deny.flatMap(deny),
    allow: rules.allow.map((list) => list.flatMap(grant)),
  };
  // Pi's default tools search through the shell, so a role that loses the shell gets the search tools in its place.
  const losesShell = rules.readOnly || (toolLimits.deny.includes("bash") && !toolLimits.deny.includes("read"));
  const defaults = losesShell ? [...DEFAULT_TOOLS, ...SEARCH_TOOLS] : DEFAULT_TOOLS;
  const listed = toolLimits.allow.find((list) => !list.includes("*")) ?? ["*", ...toolLimits.allow.flat()];
  const granted = new Set(listed.flatMap((tool) => (tool === "*" ? defaults : tool)));
  return { tools: [...granted].filter((tool) => permits(toolLimits, tool)), toolLimits, diagnostics };
}
