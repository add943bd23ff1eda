/** Holds one citation against the project's files. */
import { statSync } from "node:fs";
import { posix } from "node:path";
import { distance } from "fastest-levenshtein";
import { realPath, userPath } from "../../core/paths.ts";
import type { Citation } from "../../text/citations.ts";
import { definitionsAt, definitionsIn } from "../../text/definitions.ts";
import { linesOf, type Project, readText } from "../search/files.ts";

/** How far from its symbol a cited line may be, and still be moved to the nearest use of it. */
const NEAR_LINES = 10;
const MAX_CHECKED_BYTES = 16 * 1024 * 1024;
/** A word with one of these endings is a file's name, also in a project that has no such files. */
const USUAL_EXTENSION =
  /\.(c|cc|cpp|cs|css|go|h|hpp|html|java|js|json|jsx|kt|lua|md|mjs|php|py|rb|rs|scala|sh|sql|swift|toml|ts|tsx|txt|vue|xml|ya?ml)$/;

export type Judgement =
  | { kind: "holds"; path: string; lines?: [number, number] }
  | { kind: "fails"; why: string; path?: string }
  /** It is no claim about a file that is there now. */
  | { kind: "exempt" };

export interface Evidence {
  project: Project;
  files: string[];
  /** The task, and all that the child's tools have shown it. */
  task: string;
  shown: string;
  /** The model was caught guessing, and has still seen no code. It may have fitted its guess to the hints that it got. */
  isGuess?: boolean;
}

const EXEMPT: Judgement = { kind: "exempt" };

export function judge(citation: Citation, evidence: Evidence): Judgement {
  const judgement = judgePlace(citation, evidence);
  const isUnconfirmed = evidence.isGuess && judgement.kind === "holds" && !citation.symbol;
  return isUnconfirmed ? { kind: "fails", path: judgement.path, why: "the model never opened that file" } : judgement;
}

function judgePlace(citation: Citation, evidence: Evidence): Judgement {
  const { project, task, shown } = evidence;
  const typed = citation.path.replaceAll("\\", "/");
  if (!project.mayRead(realPath(userPath(typed, project.root)))) return { kind: "fails", why: "the sandbox hides it" };
  if (exists(typed, project)) {
    const judgement = judgeContent(citation, citation.path, evidence);
    return (judgement.kind === "fails" && inNamesake(citation, evidence)) || judgement;
  }

  const isQuoted = !citation.lines && (task.includes(typed) || shown.includes(typed));
  const readings = otherReadings(typed, evidence);
  // A file's name alone needs no mending, unless it comes with a line.
  if (!typed.includes("/") && !citation.lines && readings.some((path) => path.endsWith(`/${typed}`))) {
    return { kind: "holds", path: typed };
  }
  if (citation.isNew || citation.isDenied || isInDiff(typed, task + shown) || !isPath(citation, evidence))
    return EXEMPT;

  const judged = readings.slice(0, 20).map((path) => judgeContent(citation, path, evidence));
  const fitting = judged.length > 1 ? judged.filter(({ kind }) => kind === "holds" && citation.symbol) : judged;
  if (fitting.length === 1 && fitting[0]) return fitting[0];
  if (isQuoted) return EXEMPT;
  return { kind: "fails", why: readings.length > 1 ? "several files have such a name" : "there is no such file" };
}

/** A model that was shown two files of one name may give the line and the symbol of one with the folder of the other. */
function inNamesake(citation: Citation, evidence: Evidence): Judgement | undefined {
  const { path: typed, lines, symbol, hasNoPath } = citation;
  if (!lines || !symbol || hasNoPath) return undefined;
  const fitting = evidence.files
    .filter((path) => posix.basename(path) === posix.basename(typed) && evidence.shown.includes(path))
    .map((path) => judgeContent(citation, path, evidence))
    .filter((judgement) => judgement.kind === "holds" && judgement.lines?.[0] === lines[0]);
  return fitting.length === 1 ? fitting[0] : undefined;
}

function exists(path: string, { root }: Project): boolean {
  try {
    return Boolean(statSync(userPath(path, root)));
  } catch {
    return false;
  }
}

/** `os.path`, `Node.js` and `example.com:8080` have the form of a path too. */
function isPath({ path, lines, inBackticks }: Citation, { files }: Evidence): boolean {
  const extension = posix.extname(path);
  const isKnown = USUAL_EXTENSION.test(path) || (extension !== "" && files.some((file) => file.endsWith(extension)));
  if (!path.includes("/"))
    return isKnown && (Boolean(lines) || (inBackticks && !/^(res|req|response|request|self|this)\./.test(path)));
  const isHostOrPair = /^[\w-]+\.[a-z]+\//i.test(path);
  return isKnown ? Boolean(lines) || !(isHostOrPair || /^[/~]/.test(path)) : Boolean(lines) && !isHostOrPair;
}

/** A diff may be of files that were deleted or renamed, or are on another branch. */
function isInDiff(path: string, text: string): boolean {
  return [`--- a/${path}`, `+++ b/${path}`, `diff --git a/${path} `].some((header) => text.includes(header));
}

/** The real files that a wrong path could stand for: it lacks or adds leading folders, or is a slip of one that was shown. */
function otherReadings(cited: string, { project, files, shown }: Evidence): string[] {
  const typed = cited.startsWith(`${project.root}/`) ? cited.slice(project.root.length + 1) : cited;
  const bare = typed.replace(/^\.?\//, "");
  const sameEnd = files.filter(
    (path) => path.endsWith(`/${bare}`) || (bare.endsWith(`/${path}`) && (path.includes("/") || typed.startsWith("/"))),
  );
  const sameEndShown = sameEnd.filter((path) => shown.includes(path));
  if (sameEnd.length > 0) return sameEndShown.length > 0 ? sameEndShown : sameEnd;

  const name = posix.basename(bare);
  const folders = new Set(bare.split("/"));
  const isSlip = (path: string): boolean => {
    if (distance(path.toLowerCase(), bare.toLowerCase()) <= Math.min(2, name.length / 5)) return true;
    // One folder is left out, or added.
    const parts = new Set(path.split("/"));
    return posix.basename(path) === name && parts.symmetricDifference(folders).size === 1;
  };
  const slips = files.filter((path) => isSlip(path) && shown.includes(path));
  // `list.c` in a mistyped folder does not stand for `list.h`.
  const sameName = slips.filter((path) => posix.basename(path) === name);
  return sameName.length > 0 ? sameName : slips;
}

function judgeContent({ lines: cited, symbol }: Citation, path: string, { project, task, shown }: Evidence): Judgement {
  const text = readText(userPath(path, project.root), MAX_CHECKED_BYTES);
  if (text === undefined) return { kind: "holds", path, lines: cited }; // a folder, a picture or a huge log
  const lines = linesOf(text);
  const [first, last] = cited ?? [1, lines.length];
  const isInFile = first >= 1 && first <= lines.length;
  const holds: Judgement = { kind: "holds", path, lines: cited && [first, Math.min(last, lines.length)] };
  // A diff may be of a worktree or a branch, where the file is longer than here.
  const isOfDiff = isInDiff(path, task + shown);
  const hunkEnds = [...(task + shown).matchAll(/^@@ .* \+(\d+)(?:,(\d+))? @@/gm)].map(
    ([, from, count]) => Number(from) + Number(count ?? 1),
  );
  const tooShort: Judgement =
    isOfDiff && hunkEnds.some((end) => first < end)
      ? EXEMPT
      : { kind: "fails", path, why: `the file has ${lines.length} lines` };
  if (!symbol || path.endsWith(symbol)) return isInFile ? holds : tooShort;

  const parts = symbol.split(/\.|::|#/);
  const name = parts.at(-1) ?? symbol;
  const word = new RegExp(`(?<![\\w$])${name.replaceAll("$", "\\$")}(?![\\w$])`);
  const uses = lines.flatMap((line, at) => (word.test(line) ? at + 1 : []));
  const changedLines = isOfDiff ? (task + shown).split("\n").filter((line) => word.test(line)) : [];
  const isOnlyInDiff = changedLines.some((line) => line.startsWith("-") || (line.startsWith("+") && uses.length === 0));
  if (isOnlyInDiff || posix.parse(path).name === name || USUAL_EXTENSION.test(symbol))
    return isInFile ? holds : tooShort;
  const absent = uses.length === 0 || (parts.length > 1 && /^[A-Z]/.test(symbol) && !text.includes(parts.at(-2) ?? ""));
  if (absent) return { kind: "fails", path, why: `\`${symbol}\` is not in that file` };

  const definitions = definitionsIn(lines);
  const around = definitionsAt(definitions, first);
  const within = (start: number, end: number): boolean => uses.some((line) => start <= line && line <= end);
  if (isInFile && (within(first, last) || around.some((one) => one.name === name))) return holds;

  const named = definitions.filter((one) => one.name === name);
  const exact = named.filter(({ fullName }) => fullName === parts.slice(-2).join("."));
  const defined = (exact.length > 0 ? exact : named).map(({ start }) => start);
  const nearest = (numbers: number[]): number | undefined =>
    numbers
      .filter((line) => Math.abs(line - first) <= NEAR_LINES)
      .sort((a, b) => Math.abs(a - first) - Math.abs(b - first))[0];
  // The line may be that of the function that uses the symbol.
  if (nearest(defined) === undefined && around.some(({ start, end }) => start === first && within(start, end)))
    return holds;
  const only = [defined, uses].find(({ length }) => length === 1)?.[0];
  const meant = nearest(defined) ?? nearest(uses) ?? only;
  if (meant !== undefined) return { kind: "holds", path, lines: [meant, meant] };
  return { kind: "fails", path, why: `\`${symbol}\` is not near line ${first}` };
}
