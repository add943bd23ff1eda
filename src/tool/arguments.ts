/** Mends a small model's call if it can have only one meaning. An argument that cannot be read comes out empty. */
import { isRecord } from "../core/schema.ts";
import { normalizeName } from "../text/names.ts";

/** The best keys come first, since Claude Code's calls have both a `prompt` and a short `description`. */
const AGENT_KEYS = ["agent", "role agentname agenttype subagent subagenttype subagentname", "name", "type"];
const TASK_KEYS = [
  "task",
  "prompt instruction instructions query question message request input goal text",
  "description",
];
const WRAPPERS = /^(arguments|args|parameters|params|input|properties|tasks)$/;

export interface Arguments {
  agent: string;
  task: string;
  /** The role that the call really names, if the tool does not list that role. */
  unlisted?: string;
}

export function mendArguments(raw: unknown): Arguments {
  const given = unwrap(raw);
  const task = pick(given, TASK_KEYS);
  // A model that adds `context` wants the child to have it.
  const context = Object.entries(given).flatMap(([key, value]) =>
    normalizeName(key) === "context" ? asTexts(value) : [],
  );
  return { agent: pick(given, AGENT_KEYS), task: task && [task, ...context].join("\n\n") };
}

function asTexts(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(asTexts);
  const text = typeof value === "string" ? value : JSON.stringify(value ?? {}, null, 1);
  return text === "" || text === "{}" ? [] : [text];
}

function unwrap(raw: unknown): Record<string, unknown> {
  if (Array.isArray(raw)) return raw.length === 1 ? unwrap(raw[0]) : {};
  if (typeof raw === "string") {
    try {
      return unwrap(JSON.parse(raw));
    } catch {
      return {};
    }
  }
  if (!isRecord(raw)) return {};
  const [key = "", ...others] = Object.keys(raw);
  return others.length === 0 && WRAPPERS.test(key) ? unwrap(raw[key]) : raw;
}

function pick(given: Record<string, unknown>, ranks: string[]): string {
  for (const rank of ranks) {
    const keys = Object.keys(given).filter((key) => rank.split(" ").includes(normalizeName(key)));
    const values = new Set(keys.map((key) => given[key]).filter((value) => value !== null && value !== ""));
    const [value] = values;
    if (values.size > 0) return values.size === 1 && typeof value === "string" ? value : "";
  }
  return "";
}
