/** Applies a call's options to its role, and to each step of a chain. A limit can narrow a role, and never widens it. */
import { statSync } from "node:fs";
import { relative, sep } from "node:path";
import { RunError } from "../../core/errors.ts";
import { isWithin, realPath, repositoryOf, userPath } from "../../core/paths.ts";
import type { Agent, Role } from "../../core/role.ts";
import { covers, type Guard, permits, type ToolRules } from "../../core/tools.ts";
import { stricterSandbox } from "../../roles/chains.ts";
import { agentsOf, findEntry } from "../../roles/find.ts";
import type { Values } from "../../roles/layer.ts";
import { readToolRules } from "../../roles/tool-rules.ts";
import { selectTools } from "../../roles/tools.ts";
import { listOf } from "../../text/printable.ts";
import { withNotes } from "../attempts.ts";
import type { CallOptions } from "../options.ts";
import { FIRST_STEP, type Scope, type Setup, type Stage, type Task } from "../scope.ts";
import { directoryOf } from "./workplace.ts";

export const withOptions: Stage = async (given, scope, next) => {
  const all = given.history.options as Pick<CallOptions, "choices" | "limits">[];
  const isCalledRole = given.step === FIRST_STEP;
  const task = isCalledRole
    ? all.reduce((placed, options) => inChosenDirectory(placed, given, options, scope), given)
    : given;
  let { role } = task;
  let refused: string[] = [];
  for (const { choices, limits } of all) {
    role = withChoices(role, choices);
    // A chain passes its check on to the step that it belongs to.
    if (isCalledRole && choices.check) role = { ...role, check: choices.check };
    if (isCalledRole && choices.output) role = { ...role, output: choices.output };
    refused = widenings(role, limits, scope.setup);
    role = withLimits(role, limits, scope.setup);
  }
  if (role.session === "persistent" && (role.worktree || task.worktree)) {
    throw new RunError("BAD_CALL", "a persistent role cannot work in a worktree. Call it without `worktree`.");
  }
  if (isCalledRole && role.tools?.length === 0 && task.role.tools?.length && refused.includes("tools")) {
    throw new RunError("BAD_CALL", `it has none of those \`tools\`. Its tools are ${task.role.tools.join(", ")}.`);
  }
  if (role.pane) scope.report({ type: "pane" });

  const attempt = await next({ ...task, role });
  if (refused.length === 0) return attempt;
  return withNotes(attempt, `[A call cannot widen a role, so ${role.name} kept within its own ${listOf(refused, 9)}.]`);
};

export function withChoices(role: Role, { model, thinking, timeout, fork }: CallOptions["choices"]): Role {
  return {
    ...role,
    ...(model?.length && { model, isModelChosen: true, stepThinking: undefined }),
    ...(thinking && { thinking, stepThinking: thinking }),
    ...(timeout && { timeout }),
    ...(fork !== undefined && { fork }),
  };
}

/** A chain takes only the worktree, which its steps share. Each step then comes here itself. */
function withLimits(role: Role, limits: Values, setup: Setup): Role {
  const worktree = role.worktree || limits.worktree;
  if (role.steps) return { ...role, worktree };
  const { guards, toolLimits } = toolRulesOf(limits, role, setup);
  const least = (key: "timeout" | "maxTurns"): number | undefined =>
    limits[key] && Math.min(limits[key], ownLimit(role, key, setup));
  const { sandbox } = limits;
  const asked = sandbox === true ? (role.sandbox ?? {}) : sandbox;
  // The role may have all the tools of an MCP server, and the call may name one of them.
  const named = toolLimits.allow.flat().filter((tool) => role.tools.some((entry) => covers(entry, tool)));
  return {
    ...role,
    worktree,
    tools: [...new Set([...role.tools, ...named])].filter((tool) => permits(toolLimits, tool)),
    guards: [...(role.guards ?? []), ...guards],
    sandbox: stricterSandbox(role.sandbox, asked ? { allowedDomains: [], ...asked } : undefined),
    timeout: least("timeout") || role.timeout,
    maxTurns: least("maxTurns") || role.maxTurns,
  };
}

/** The keys in which the limits ask for more than the role has. */
function widenings(role: Role, limits: Values, setup: Setup): string[] {
  const turnedOff = role.worktree && limits.worktree === false ? ["worktree"] : [];
  if (role.steps) return turnedOff;
  const { toolLimits, hasUnknown } = toolRulesOf(limits, role, setup);
  const has = (tool: string): boolean => role.tools.some((entry) => covers(entry, tool) || covers(tool, entry));
  const domains = typeof limits.sandbox === "object" ? (limits.sandbox.allowedDomains ?? []) : [];
  const isSandboxWider = limits.sandbox === false || domains.some((one) => !role.sandbox?.allowedDomains.includes(one));
  return [
    ...(hasUnknown || !toolLimits.allow.flat().every(has) ? ["tools"] : []),
    ...(role.sandbox && isSandboxWider ? ["sandbox"] : []),
    ...turnedOff,
    ...(["timeout", "maxTurns"] as const).filter((key) => (limits[key] ?? 0) > ownLimit(role, key, setup)),
  ];
}

function ownLimit(role: Agent, key: "timeout" | "maxTurns", { settings }: Setup): number {
  return (role[key] ?? settings[key]) || Number.POSITIVE_INFINITY;
}

function toolRulesOf(
  limits: Values,
  role: Agent,
  { tools, mcpServers }: Setup,
): { guards: Guard[]; toolLimits: ToolRules; hasUnknown: boolean } {
  const rules = readToolRules(limits);
  const available = {
    installed: [...tools.map(({ name }) => name), ...role.tools],
    mcpServers,
    loadsExtensions: false,
  };
  const { toolLimits, diagnostics } = selectTools(rules, available);
  const slip = diagnostics.find(({ severity }) => severity === "error");
  if (slip) throw new RunError("BAD_CALL", slip.message);
  return { guards: rules.guards, toolLimits, hasUnknown: diagnostics.length > 0 };
}

/** `called` is the task as it was before any option. */
function inChosenDirectory(
  task: Task,
  called: Task,
  { choices, limits }: Pick<CallOptions, "choices" | "limits">,
  { setup, host }: Scope,
): Task {
  const typed = choices.cwd ?? limits.cwd;
  if (!typed) return task;
  const path = userPath(typed, setup.cwd);
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new RunError("BAD_CALL", `\`cwd\`, ${path}, is not a directory.`);
  }
  const { role, base } = called;
  const own = realPath((choices.cwd ? undefined : directoryOf(role, base)) ?? base);
  const isSameProject = isWithin(realPath(path), own) && repositoryOf(realPath(path)) === repositoryOf(own);
  const moved = { ...called, base: path, cwd: path, roleDirectory: isSameProject ? own : undefined };
  if (choices.cwd) return moved;

  const isConfined = agentsOf(role, setup.catalog).some(({ sandbox, guards }) => sandbox || guards?.length);
  const isTrusted = !findEntry(setup.catalog, role.name)?.place.untrusted;
  const mayLeave = setup.settings.callOptions?.includes("cwd") && !role.cwd && !isConfined && isTrusted;
  if (!isWithin(realPath(path), own) && !mayLeave) {
    throw new RunError(
      "BAD_CALL",
      `\`cwd\` must be within ${own} for this role. Name a folder there, or leave it out.`,
    );
  }
  // A sandbox lets the child write anywhere in its directory, but for folders such as .git and .pi below it.
  const isHidden = relative(own, realPath(path))
    .split(sep)
    .some((name) => name.startsWith("."));
  if (isConfined && isHidden) throw new RunError("BAD_CALL", "`cwd` cannot be a hidden folder for this role.");
  const isNeverApproved = host.trustOf(setup.cwd) !== "trusted";
  return { ...moved, role: { ...role, cwd: undefined }, isNeverApproved };
}
