/** Role → command line. Pure. */

import type { Brief } from "../child/protocol.ts";
import type { Choice } from "../models/resolve.ts";
import { isOurs, MODEL_ENV } from "../ollama/provider.ts";
import { packagePath } from "../paths.ts";
import type { Role } from "../roles/role.ts";
import { DELEGATION_TOOLS } from "../roles/tool-names.ts";

/** Stands in for Pi's preamble, its text about its own docs, and the user's SYSTEM.md. */
const PREAMBLE = "You are a subagent. Nobody can answer questions, and only your last message is returned.";

/** All that makes a child, but for its task: two calls with equal plans can use the same booted child. */
export interface Plan {
  args: string[];
  cwd: string;
  env: Record<string, string>;
  brief: Brief;
}

export interface Ingredients extends Choice {
  role: Role;
  cwd: string;
  worktree?: Brief["worktree"];
  conversation?: string;
  maxTurns: number;
  extensions: string[];
  skills: string[];
  trusted: boolean;
  apiKey?: string;
}

export function planChild(ingredients: Ingredients): Plan {
  const { role, model, thinking, cwd, worktree, conversation, maxTurns, extensions, skills, trusted, apiKey } =
    ingredients;
  const tools = role.tools.filter((tool) => !DELEGATION_TOOLS.includes(tool));
  const args = [
    ["--mode", "json", "-p"],
    conversation ? ["--session", conversation] : ["--no-session"],
    ["--no-extensions", "--no-skills", "--no-prompt-templates", "--no-themes"],
    role.contextFiles === false ? ["--no-context-files"] : [],
    [trusted ? "--approve" : "--no-approve"],
    ["--provider", model.provider, "--model", model.id],
    thinking ? ["--thinking", thinking] : [],
    tools.length > 0 ? ["--tools", tools.join(",")] : ["--no-tools"],
    // `--tools` keeps every MCP tool, unless it names one.
    tools.some((tool) => tool.startsWith("mcp__")) ? [] : ["--exclude-tools", "mcp__*"],
    ["--system-prompt", PREAMBLE],
    ...[...new Set([packagePath("src", "child", "index.ts"), ...extensions])].map((source) => ["--extension", source]),
    ...skills.map((path) => ["--skill", path]),
  ].flat();
  return {
    args,
    cwd,
    env: isOurs(model) ? { [MODEL_ENV]: JSON.stringify(model) } : {},
    brief: {
      provider: model.provider,
      model: model.id,
      tools,
      body: role.body,
      maxTurns,
      nudgeAfter: role.nudgeAfter,
      grounded: role.grounded,
      temperature: role.temperature,
      apiKey,
      worktree,
      sandbox: role.sandbox && { ...role.sandbox, skills },
    },
  };
}
