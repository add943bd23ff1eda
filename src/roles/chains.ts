/** Chains: whether one can run, and what it passes on to its steps. */
import { messageOf } from "../core/errors.ts";
import { type Chain, KEY_RULES, type Role, type Sandbox } from "../core/role.ts";
import { permits } from "../core/tools.ts";
import { normalizeName, sortBySimilarity } from "../text/names.ts";
import { oneLine } from "../text/printable.ts";
import { HOW_TO_TRUST, trustViolation } from "./trust.ts";
import { type Environment, type RoleEntry, runnableRole, toolParentLacks } from "./validate.ts";

/** Chains can hold chains, so a few small files could make millions of steps. */
const MAX_STEPS = 100;

/** Adds to the chain's diagnostics the first thing that keeps it from running. */
export function checkChain(entry: RoleEntry, entries: Map<string, RoleEntry>, environment: Environment): void {
  const chain = runnableRole(entry);
  if (!chain?.steps) return;
  const { untrusted } = entry.place;
  let count = 0;

  const visit = (role: Role, path: string[], inWorktree: boolean): void => {
    for (const { agent } of role.steps ?? []) {
      const named = `step \`${oneLine(agent, 64)}\``;
      const found = entries.get(normalizeName(agent));
      if (!found) {
        const names = [...entries.values()].map(({ name }) => name);
        throw new Error(`${named} is not a role. Did you mean \`${sortBySimilarity(agent, names)[0]}\`?`);
      }
      if (path.includes(found.name))
        throw new Error(`its steps run in a circle: ${[...path, found.name].join(" → ")}.`);
      if (++count > MAX_STEPS) throw new Error(`it has more than ${MAX_STEPS} steps. Shorten it.`);
      const step = runnableRole(found);
      if (!step) throw new Error(`${named} cannot run. Mend ${found.file}.`);
      if (step.invocation === "manual" && chain.invocation !== "manual") {
        throw new Error(`${named} is \`manual\`, so the chain needs \`invocation: manual\` too.`);
      }
      if (inWorktree && step.session === "persistent")
        throw new Error(`${named} is persistent, and cannot run in a worktree.`);
      // The chain writes the step's task, so an untrusted chain may not use a step that needs trust.
      const lacking = untrusted && toolParentLacks(step, environment);
      const excess = lacking
        ? `needs \`${lacking}\``
        : untrusted && trustViolation(step, untrusted, environment.cwd)?.what;
      if (excess) throw new Error(`${named} ${excess}, but ${untrusted} is not trusted. ${HOW_TO_TRUST}`);
      visit(step, [...path, found.name], inWorktree || Boolean(step.worktree));
    }
  };
  try {
    visit(chain, [entry.name], Boolean(chain.worktree));
  } catch (error) {
    const line = entry.origins?.get("steps")?.line;
    entry.diagnostics.push({ severity: "error", file: entry.file, line, message: messageOf(error) });
  }
}

/** The step with the chain's defaults, and within the chain's limits on tools and the network. */
export function asStepOf(chain: Chain, step: Role): Role {
  const inherited: Record<string, unknown> = {};
  for (const [key, { inChain }] of KEY_RULES) {
    const own = [step[key] ?? []].flat();
    if (inChain === "default" && own.length === 0) inherited[key] = chain[key];
    if (inChain === "added") inherited[key] = [chain[key] ?? [], own].flat();
  }
  const keys = {
    ...inherited,
    stepThinking: step.model?.length ? undefined : (step.thinking ?? chain.stepThinking),
    isModelChosen: step.model?.length ? step.isModelChosen : chain.isModelChosen,
    guards: [...(chain.guards ?? []), ...(step.guards ?? [])],
    limitsTools: step.limitsTools || chain.limitsTools,
    sandbox: stricterSandbox(chain.sandbox, step.sandbox),
  };
  const outer = chain.toolLimits;
  if (!step.steps) return { ...step, ...keys, tools: step.tools.filter((tool) => permits(outer, tool)) };
  const { allow, deny, readOnly } = step.toolLimits;
  const toolLimits = {
    allow: [...outer.allow, ...allow],
    deny: [...outer.deny, ...deny],
    readOnly: outer.readOnly || readOnly,
  };
  return { ...step, ...keys, toolLimits };
}

export function stricterSandbox(one: Sandbox | undefined, other: Sandbox | undefined): Sandbox | undefined {
  if (!one || !other) return one ?? other;
  return { allowedDomains: one.allowedDomains.filter((domain) => other.allowedDomains.includes(domain)) };
}
