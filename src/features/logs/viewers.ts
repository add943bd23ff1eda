/** Tells a command whose output is the point from one that only reports on its work. */
import { posix } from "node:path";
import { commandsIn } from "../../kernel/text/shell-commands.ts";

/** The programs that show, select or transform text. */
const READERS =
  `cat bat less more head tail sed awk nl cut sort uniq wc tr column xxd od hexdump strings grep egrep fgrep rg ag find fd
  ls tree du stat diff cmp jq man get-content gc type select-string sls get-childitem gci dir select-object`.split(
    /\s+/,
  );
/** These can change things too. */
const VIEWERS = [...READERS, ..."git gh curl wget yq printenv ps sqlite3 psql mysql xargs".split(" ")];

/** Also if it only ends in such a program, as `pytest | tail -200` does: the model has then chosen what to see. */
export function showsText(command: string): boolean {
  return commandsIn(command).some((part) => VIEWERS.includes(programOf(part)) || /\s(--help|-h)(\s|$)/.test(part));
}

/** Whether it is safe to run again. */
export function onlyShowsText(command: string): boolean {
  const isHarmless = (part: string): boolean =>
    /^(cd|echo)\b|^git (diff|log|show|blame|grep)\b/.test(part) ||
    (READERS.includes(programOf(part)) && !/\s-(i|delete|exec)\b/.test(part));
  return !/[^2]>/.test(command) && commandsIn(command).every(isHarmless);
}

function programOf(command: string): string {
  const [program = ""] = command.replace(/^((\w+=\S*|sudo|time|do|then|else) +)+/, "").split(/\s/, 1);
  return posix.basename(program).toLowerCase();
}
