/** Checks a chain against the roles that it names. */
import { messageOf } from "../errors.ts";
import { byLikeness, fold } from "../text/names.ts";
import { oneLine } from "../text/printable.ts";
import { beyondParent, type Entry, runnable, type Surroundings } from "./admit.ts";
import type { Role } from "./role.ts";
import { HOW_TO_TRUST, overreach } from "./trust.ts";

/** Chains can hold chains, and so multiply. */
const MAX_STEPS = 100;

/** Adds to the chain's problems the first thing that keeps it from running. */
export function checkChain(entry: Entry, entries: Map<string, Entry>, around: Surroundings): void {
  const chain = runnable(entry);
  if (!chain?.steps) return;
  const { untrusted } = entry.place;
  let count = 0;

  const visit = (role: Role, path: string[], inWorktree: boolean): void => {
    for (const { agent } of role.steps ?? []) {
      const named = `step \`${oneLine(agent, 64)}\``;
      const found = entries.get(fold(agent));
      if (!found) {
        const names = [...entries.values()].map(({ name }) => name);
        throw new Error(`${named} is not a role. Did you mean \`${byLikeness(agent, names)[0]}\`?`);
      }
      if (path.includes(found.name))
        throw new Error(`its steps run in a circle: ${[...path, found.name].join(" → ")}.`);
      if (++count > MAX_STEPS) throw new Error(`it has more than ${MAX_STEPS} steps. Shorten it.`);
      const step = runnable(found);
      if (!step) throw new Error(`${named} cannot run. Mend ${found.file}.`);
      if (step.invocation === "manual" && chain.invocation !== "manual") {
        throw new Error(`${named} is \`manual\`, so the chain needs \`invocation: manual\` too.`);
      }
      if (inWorktree && step.session === "persistent")
        throw new Error(`${named} is persistent, and cannot run in a worktree.`);
      // The chain writes the step's task, so an untrusted one may borrow nothing that it could not ask for itself.
      const lacking = untrusted && !step.steps && beyondParent(step.tools, around);
      const excess = lacking ? `needs \`${lacking}\`` : untrusted && overreach(step, untrusted, around.cwd)?.[1];
      if (excess) throw new Error(`${named} ${excess}, but ${untrusted} is not trusted. ${HOW_TO_TRUST}`);
      visit(step, [...path, found.name], inWorktree || Boolean(step.worktree));
    }
  };
  try {
    visit(chain, [entry.name], Boolean(chain.worktree));
  } catch (error) {
    entry.problems.push({
      severity: "error",
      file: entry.file,
      line: entry.lines?.get("steps"),
      message: messageOf(error),
    });
  }
}
