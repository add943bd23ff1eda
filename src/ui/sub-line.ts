/** What follows `/sub`: flags, a role or a run, and the task. */
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { THINKING_LEVELS } from "../core/schema.ts";
import { USER_OPTIONS, type UserOption } from "../core/settings.ts";
import { OWN_TOOLS } from "../core/tools.ts";
import { modelName } from "../models/resolve.ts";
import { listRoles } from "../roles/find.ts";
import { idleWorktrees, idOf } from "../store/worktrees.ts";
import { likelyTypoOf } from "../text/names.ts";
import { oneLine } from "../text/printable.ts";
import type { CommandContext } from "./context.ts";

const SWITCHES: UserOption[] = ["background", "worktree", "sandbox", "fork"];
const FLAG_HELP: Record<UserOption, string> = {
  model: "the model to run on",
  thinking: "the thinking level",
  cwd: "the directory to work in",
  tools: "only these of its tools",
  timeout: "the most seconds to run",
  background: "makes no difference: /sub never blocks",
  worktree: "work in a copy of your files",
  sandbox: "work in the sandbox",
  resume: "continue a run",
  fork: "start from this conversation",
  check: "a command that must pass",
  output: "a JSON Schema for the answer",
  in: "work in a run's waiting worktree",
};
const FLAG = /^--([\w-]+)(=)?/;
const WORD = /^\s*(?:"([^"]*)"|'([^']*)'|(\S+))\s*/;
const MAX_RUNS_OFFERED = 10;

export interface SubLine {
  flags: Partial<Record<UserOption, string>>;
  /** Empty if it is missing, and after `--resume`. */
  target: string;
  task: string;
  /** The flag at the end of the line that still needs its value. */
  unfinished?: UserOption;
}

/** Flags stand before the role or right after it. There, any other word that starts with `--` begins the task. */
export function parseSubLine(text: string): SubLine {
  const line: SubLine = { flags: {}, target: "", task: text.trimStart() };
  const takeWord = (): string | undefined => {
    const [whole = "", ...forms] = WORD.exec(line.task) ?? [];
    line.task = line.task.slice(whole.length);
    return forms.find((form) => form !== undefined);
  };
  while (line.task) {
    const [flag = "", typed, equals] = FLAG.exec(line.task) ?? [];
    const name = USER_OPTIONS.find((option) => option === typed);
    const hasTarget = line.target !== "" || "resume" in line.flags;
    if (name) {
      line.task = line.task.slice(flag.length).trimStart();
      const value = SWITCHES.includes(name) && !equals ? "true" : FLAG.test(line.task) ? undefined : takeWord();
      if (value === undefined) return { ...line, unfinished: name };
      line.flags[name] = value;
    } else if (typed && (!hasTarget || likelyTypoOf(typed, [...USER_OPTIONS]))) {
      const flags = USER_OPTIONS.map((option) => `--${option}`).join(", ");
      throw new Error(`There is no flag --${oneLine(typed, 40)}. The flags are ${flags}.`);
    } else if (hasTarget) break;
    else line.target = takeWord() ?? "";
  }
  return line;
}

/** The words that can come after `before`, which is empty or ends in a space. */
export function nextWords(
  before: string,
  word: string,
  { ctx, host, runs, setups }: CommandContext,
): AutocompleteItem[] {
  let line: SubLine;
  try {
    line = parseSubLine(before);
  } catch {
    return []; // running the command says what is wrong
  }
  const item = (label: string, about = ""): AutocompleteItem => ({
    value: `${before}${label} `,
    label,
    description: oneLine(about, 80),
  });
  const recent = runs.views
    .slice(-MAX_RUNS_OFFERED)
    .reverse()
    .map(({ run, role, lines }) => item(run, `follow up ${role}: ${lines[0]?.text}`));

  if (line.unfinished === "resume") return recent;
  if (line.unfinished === "in") return idleWorktrees(ctx.cwd).map((one) => item(idOf(one), `${one.role}: ${one.task}`));
  if (line.unfinished) {
    const models = host.models.getAvailable().map(modelName);
    const values: Partial<Record<UserOption, readonly string[]>> = {
      model: models,
      thinking: THINKING_LEVELS,
      tools: OWN_TOOLS,
    };
    return (values[line.unfinished] ?? []).map((value) => item(value));
  }
  if (line.task) return [];
  if (word.startsWith("-"))
    return USER_OPTIONS.filter((name) => !(name in line.flags)).map((name) => item(`--${name}`, FLAG_HELP[name]));
  if (line.target || line.flags.resume) return [];
  return [
    ...listRoles(setups.current.catalog, "user").map(({ name, description }) => item(name, description)),
    ...recent,
  ];
}
