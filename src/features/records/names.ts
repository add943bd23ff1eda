/** The names of runs, such as `architect-2`: the role, and a number that counts its runs in the project. */
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { projectOf } from "../../kernel/paths.ts";
import { normalizeName } from "../../kernel/text/names.ts";
import { listRunFolders, type Owner, RUN_ID, readOwner } from "./store.ts";

export interface NamedRun {
  id: string;
  name: string;
  role: string;
  number: number;
  session?: string;
}

/** Where a name is looked up. Pi's `ctx` is one. */
export interface Lookup {
  cwd: string;
  sessionManager?: { getSessionId(): string };
}

/** By the run's folder. A run that has a name keeps it, and names are looked up at each key typed after an `@`. */
const namedOwners = new Map<string, Owner>();

function cachedOwner(folder: string): Owner | undefined {
  const owner = namedOwners.get(folder) ?? readOwner(basename(folder));
  if (owner?.name) namedOwners.set(folder, owner);
  return owner;
}

/** The latest first. Those of a project that no longer exists are included, since it may have moved here. */
export function namedRuns(cwd: string): NamedRun[] {
  const here = projectOf(cwd);
  const runs = listRunFolders().flatMap((folder) => {
    const { name = "", project = "", session, startedAt = 0 } = cachedOwner(folder) ?? {};
    const [, role, number] = /^(.+)-(\d+)$/.exec(name) ?? [];
    if (!role || (project !== here && existsSync(project))) return [];
    return { id: basename(folder), name, role, number: Number(number), session, startedAt, isHere: project === here };
  });
  return runs.sort((a, b) => Number(b.isHere) - Number(a.isHere) || b.startedAt - a.startedAt || b.number - a.number);
}

export function nextName(role: string, cwd: string): string {
  const earlier = namedRuns(cwd).filter((run) => normalizeName(run.role) === normalizeName(role));
  return `${role}-${Math.max(0, ...earlier.map(({ number }) => number)) + 1}`;
}

/** The id of the run that `typed` names: by its id, by its name or, for the session's latest, by its role. A leading `@` is optional. */
export function findRun(typed: string, { cwd, sessionManager }: Lookup, known?: NamedRun[]): string | undefined {
  const word = typed.trim().replace(/^@/, "").toLowerCase();
  if (RUN_ID.test(word)) return word;
  const runs = known ?? namedRuns(cwd);
  const own = runs.filter(({ session }) => session === sessionManager?.getSessionId());
  const latest = own.find(({ role }) => normalizeName(role) === normalizeName(word));
  // Two Pis that start a run at the same moment can choose the same name.
  return (latest ?? [...own, ...runs].find(({ name }) => name.toLowerCase() === word))?.id;
}

/** What to call a run when the user is to type it. A run of an earlier release has only its id. */
export function nameOfRun(id: string): string {
  return readOwner(id)?.name ?? id;
}

export interface Reference {
  id: string;
  /** It was written with an `@`. */
  isMention: boolean;
  word: string;
}

/** The project's runs that a text refers to. A role's name counts only with an `@`, and nothing within code does. */
export function referencesIn(text: string, lookup: Lookup): Reference[] {
  const words = wordsIn(text).filter((word) => /^@|-\d+$/.test(word) || RUN_ID.test(word));
  if (words.length === 0) return [];
  const runs = namedRuns(lookup.cwd);
  return words.flatMap((word) => {
    const id = findRun(word, lookup, runs);
    const isHere = id && (runs.some((run) => run.id === id) || readOwner(id)?.cwd === lookup.cwd);
    return isHere ? { id, isMention: word.startsWith("@"), word } : [];
  });
}

/** The words that stand alone, without the punctuation around them. */
export function wordsIn(text: string): string[] {
  const prose = text.replace(/```.*?(```|$)|`[^`\n]*[@\s][^`\n]*`/gs, " ");
  const words = prose.split(/\s+/).filter((word) => word.length < 100);
  return [...new Set(words.map((word) => word.replace(/^[("'`]+|(['’]s)?[.,;:!?)"'`]*$/g, "")))];
}
