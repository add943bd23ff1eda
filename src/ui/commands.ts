/** The slash commands: what they complete to, and what each does. The larger ones have a file of their own. */
import { type AutocompleteItem, fuzzyFilter } from "@earendil-works/pi-tui";
import { lazy } from "../core/concurrency.ts";
import { messageOf } from "../core/errors.ts";
import { fail, show } from "../host/output.ts";
import { pruneWorktrees } from "../isolation/worktree/close.ts";
import { modelName } from "../models/resolve.ts";
import { pruneConversations } from "../store/conversations.ts";
import { prune } from "../store/prune.ts";
import { idOf } from "../store/worktrees.ts";
import { oneLine } from "../text/printable.ts";
import type { CommandContext } from "./context.ts";
import { candidatesFor, land } from "./landing.ts";
import { LANDING_ACTIONS } from "./landing-line.ts";
import { type Input, sub } from "./sub.ts";
import { nextWords } from "./sub-line.ts";

const roles = lazy(() => import("./roles.ts"));
const editing = lazy(() => import("./edit.ts"));
const choosingModel = lazy(() => import("./model.ts"));
const panel = lazy(() => import("./panel.ts"));
const doctor = lazy(() => import("./doctor.ts"));

/** For each subcommand: what follows it, and what it does. */
const HELP: Record<string, [string, string]> = {
  roles: ["[role]", "lists the roles, or shows one"],
  edit: ["<role>", "edits a role, or makes one"],
  model: ["<role> [model]", "chooses a role's model"],
  doctor: ["[--try]", "checks the roles, models and servers"],
  diff: ["[run]", "shows a run's changes"],
  apply: ["[run] [path… | --branch name]", "lands the work in its worktree"],
  undo: ["[run]", "takes a landing back"],
  discard: ["[run]", "deletes waiting work"],
  clean: ["", "removes expired files"],
  help: ["", "lists the commands"],
};

function helpText(): string {
  const lines = [
    ["/sub [flags] <role> <task>", "runs a role; type -- to see the flags"],
    ["/sub <run> <message>", "steers a run, or follows it up"],
    ["/subagents", "opens the panel of runs"],
    ...Object.entries(HELP).map(([name, [words, about]]) => [`/subagents ${name} ${words}`.trim(), about]),
  ];
  return lines.map(([usage, about]) => `${usage}: ${about}`).join("\n");
}

export type Commands = Record<
  "sub" | "subagents",
  { complete(prefix: string): AutocompleteItem[]; run(args: string, input?: Input): Promise<void> }
>;

export function createCommands(context: CommandContext): Commands {
  const { ctx, setups } = context;
  const report = (error: unknown): void => fail(ctx, messageOf(error));
  return {
    sub: {
      run: (args, input) => sub(args, context, input).catch(report),
      complete(prefix) {
        const [, before = "", word = ""] = /^(.*\s)?(\S*)$/s.exec(prefix) ?? [];
        return fuzzyFilter(nextWords(before, word, context), word, ({ label }) => label);
      },
    },
    subagents: {
      run: (args) => subagents(args, context).catch(report),
      complete(prefix) {
        const entries = [...setups.current.catalog.entries.values()];
        const [, role] = /^\s*model\s+(\S+)\s/.exec(prefix) ?? [];
        const item = (value: string, description = ""): AutocompleteItem => ({
          value,
          label: value.trim(),
          description: oneLine(description, 80),
        });
        const items = [
          ...Object.entries(HELP).map(([name, [, about]]) =>
            item(name === "edit" || name === "model" ? `${name} ` : name, about),
          ),
          item("doctor --try", "also gives each model a task"),
          ...LANDING_ACTIONS.flatMap((action) =>
            candidatesFor(action, ctx.cwd).map((one) => item(`${action} ${idOf(one)}`, `${one.role}: ${one.task}`)),
          ),
          ...entries.flatMap(({ name, role }) =>
            ["roles", "edit", "model"].map((action) => item(`${action} ${name}`, role?.description)),
          ),
          ...(role ? context.host.models.getAvailable().map((model) => item(`model ${role} ${modelName(model)}`)) : []),
        ];
        return completions(items, prefix);
      },
    },
  };
}

/** The items that complete the word being typed. */
function completions(items: AutocompleteItem[], prefix: string): AutocompleteItem[] {
  // While a list is open, Enter chooses from it, and does not run a command that is typed in full.
  if (items.some(({ value }) => value === prefix.trimStart() && !value.endsWith(" "))) return [];
  const earlierWords = (text: string): string => text.trimStart().split(/\s+/).slice(0, -1).join(" ");
  const candidates = items.filter(({ label }) => earlierWords(label) === earlierWords(prefix));
  return fuzzyFilter(candidates, prefix, ({ label }) => label);
}

async function subagents(args: string, context: CommandContext): Promise<void> {
  const { ctx, host, runs, setups } = context;
  const [action, role, ...rest] = args.trim().split(/\s+/);
  const setup = setups.load({ isSilent: action === "roles" || action === "doctor" });
  if (!action) return (await panel()).showRuns(context);
  if (/^(help|--help|-h)$/.test(action) && !role) return show(ctx, helpText());
  if (action === "clean" && !role) return clean(context);
  if (action === "roles" && !role) return show(ctx, await (await roles()).describeRoles(setup, host));
  if (action === "roles" && role)
    return show(ctx, await (await roles()).describeRole(setup, host, [role, ...rest].join(" ")));
  if (action === "doctor" && (!role || role === "--try") && rest.length === 0) {
    const { report, isSound } = await (await doctor()).examineSetup(setup, host, role ? runs : undefined);
    if (!isSound && !ctx.hasUI) process.exitCode = 1;
    return show(ctx, report);
  }
  const landing = LANDING_ACTIONS.find((name) => name === action);
  if (landing) return land(context, landing, args.trim().slice(action.length));
  if (action === "edit" && role && rest.length === 0) return (await editing()).editRole(context, role);
  if (action === "model" && role) return (await choosingModel()).setModel(context, role, rest.join(" "));
  throw new Error("That is no command of /subagents. /subagents help lists them.");
}

async function clean({ ctx, host, setups }: CommandContext): Promise<void> {
  const { removed, kept } = await pruneWorktrees();
  const { runs, landings } = prune({ cwd: ctx.cwd, keepDays: setups.current.settings.keepRunsDays });
  const counts = [
    `old runs ${runs}`,
    `old landings ${landings}`,
    `orphaned sessions ${pruneConversations(host.session)}`,
    `unchanged worktrees ${removed}`,
  ];
  const stays = kept.map((path) => `Kept, since it may hold work: ${path}`);
  await show(ctx, [`Removed: ${counts.join(", ")}.`, ...stays].join("\n"));
}
