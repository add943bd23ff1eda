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
        const names = [...setups.current.catalog.entries.values()].map(({ name }) => name);
        const [, role] = /^\s*model\s+(\S+)\s/.exec(prefix) ?? [];
        const values = [
          "roles",
          "edit ",
          "model ",
          "doctor",
          "doctor --try",
          ...LANDING_ACTIONS.flatMap((action) => [
            action,
            ...candidatesFor(action, ctx.cwd).map((one) => `${action} ${idOf(one)}`),
          ]),
          "clean",
          ...names.flatMap((name) => [`roles ${name}`, `edit ${name}`, `model ${name}`]),
          ...(role ? context.host.models.getAvailable().map((model) => `model ${role} ${modelName(model)}`) : []),
        ];
        return completions(
          values.map((value) => ({ value, label: value.trim() })),
          prefix,
        );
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
  if (action === "edit" && role && rest.length === 0) return (await editing()).editRole(ctx, setups, role);
  if (action === "model" && role) return (await choosingModel()).setModel(context, role, rest.join(" "));
  throw new Error(
    "Use /subagents, or /subagents roles [role] | edit <role> | model <role> | doctor [--try] | diff, apply, undo or discard [run] | clean.",
  );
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
