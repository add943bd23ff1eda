/** The slash commands: what they complete to, and where each goes. */
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { messageOf } from "../errors.ts";
import { lazy } from "../lazy.ts";
import { listRoles } from "../roles/find.ts";
import type { Parent } from "../run/parent.ts";
import { fold } from "../text/names.ts";
import { oneLine } from "../text/printable.ts";
import { fail, show } from "./output.ts";
import { sub } from "./sub.ts";

const roles = lazy(() => import("./roles.ts"));
const editing = lazy(() => import("./edit.ts"));

const panel = lazy(() => import("./panel.ts"));
const cleaning = lazy(() => import("./clean.ts"));

const USAGE = "Use /subagents, or /subagents roles | edit <role> | model <role> | clean.";

interface Command {
  complete(prefix: string): AutocompleteItem[];
  run(args: string): Promise<void>;
}
export type Commands = Record<"sub" | "subagents", Command>;

export function commands(parent: Parent): Commands {
  const command = (
    perform: (parent: Parent, args: string) => Promise<void>,
    items: () => AutocompleteItem[],
  ): Command => ({
    complete: (prefix) => matching(items(), prefix),
    async run(args) {
      parent.look(perform === subagents && args.trim() === "roles" ? "quietly" : "aloud");
      await perform(parent, args).catch((error) => fail(parent.ctx, messageOf(error)));
    },
  });
  const roleItems = (): AutocompleteItem[] =>
    listRoles(parent.catalog, "user").map(({ name, description }) => ({
      value: `${name} `,
      label: name,
      description: oneLine(description, 80),
    }));
  const actionItems = (): AutocompleteItem[] => {
    const names = [...parent.catalog.entries.values()].map(({ name }) => name);
    const withRole = ["edit ", "model "].flatMap((action) => names.map((name) => action + name));
    return ["roles", "edit ", "model ", "clean", ...withRole].map((value) => ({ value, label: value.trim() }));
  };
  return { sub: command(sub, roleItems), subagents: command(subagents, actionItems) };
}

/** The items that complete the word being typed. */
function matching(items: AutocompleteItem[], prefix: string): AutocompleteItem[] {
  const words = prefix.trimStart().split(/\s+/).length;
  return items.filter(({ label }) => label.split(" ").length === words && fold(label).startsWith(fold(prefix)));
}

async function subagents(parent: Parent, args: string): Promise<void> {
  const [action, role, ...rest] = args.trim().split(/\s+/);
  if (!action) return (await panel()).showRuns(parent);
  if (action === "clean" && !role) return show(parent.ctx, await (await cleaning()).clean(parent));
  if (action === "roles" && !role) return show(parent.ctx, await (await roles()).describeRoles(parent));
  if (action === "edit" && role && rest.length === 0) return (await editing()).editRole(parent, role);
  if (action === "model" && role) return (await editing()).pickModel(parent, role, rest.join(" ") || undefined);
  throw new Error(USAGE);
}
