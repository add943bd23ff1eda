/** `/subagents roles`: what each role is, and all that is wrong. */
import { faultOf } from "../errors.ts";
import { modelName } from "../models/names.ts";
import { candidates, resolveModel } from "../models/resolve.ts";
import { type Entry, runnable } from "../roles/admit.ts";
import { roleLine } from "../roles/line.ts";
import { formatProblem, type Problem, type Role } from "../roles/role.ts";
import type { Parent } from "../run/parent.ts";
import { estimateTokens } from "../text/tokens.ts";

export async function describeRoles(parent: Parent): Promise<string> {
  const { catalog, settings } = parent;
  const entries = [...catalog.entries.values()];
  const owned = new Set(entries.flatMap(({ problems }) => problems));
  // Many roles share a model, and a miss asks the servers again.
  const models = new Map<string, Promise<string>>();
  const blocks = await Promise.all(entries.map((entry) => describeEntry(parent, entry, models)));
  const others = [...settings.problems, ...catalog.problems.filter((one) => !owned.has(one)).map(describeProblem)];
  return [...(blocks.length > 0 ? blocks : ["There are no roles."]), others.join("\n")].join("\n\n").trim();
}

async function describeEntry(parent: Parent, entry: Entry, models: Map<string, Promise<string>>): Promise<string> {
  const { name, file, place, role, overrides, problems } = entry;
  const rows = [["file", file], ...(overrides ? [["overrides", overrides.file]] : [])];
  if (role?.steps) rows.push(["steps", role.steps.map(({ agent }) => agent).join(" → ")]);
  else if (role) {
    for (const wanted of candidates(role, parent.settings)) {
      const model = models.get(wanted) ?? describeModel(parent, wanted, role);
      models.set(wanted, model);
      rows.push(["model", await model]);
    }
    rows.push(["tools", role.tools.join(", ") || "none"]);
  }
  const offered = role && runnable(entry) && role.invocation !== "manual";
  // Its line in the prompt, and its name in the tool's schema.
  rows.push([
    "cost",
    offered ? `about ${estimateTokens(`${roleLine(role)}\n"${name}"`)} tokens` : "none: the parent is not told of it",
  ]);
  const table = rows.map(([label = "", value]) => `  ${label.padEnd(10)}${value}`);
  return [`${name} (${place.scope})`, ...table, ...problems.map((problem) => `  ${describeProblem(problem)}`)].join(
    "\n",
  );
}

async function describeModel({ settings, ctx }: Parent, name: string, role: Role): Promise<string> {
  try {
    const resolved = modelName((await resolveModel(name, role, settings, ctx)).model);
    return `${name === resolved ? name : `${name} → ${resolved}`}, available`;
  } catch (error) {
    return `${name}, not available: ${faultOf(error).message}`;
  }
}

function describeProblem(problem: Problem): string {
  return `${problem.severity.padEnd(10)}${formatProblem(problem)}`;
}
