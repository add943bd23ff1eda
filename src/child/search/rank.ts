/** Ranks a project's files for a query with BM25. The best are then read, and ranked again by their definitions. */
import { join, posix } from "node:path";
import { type Definition, definitionsIn } from "../../text/definitions.ts";
import { type Query, termsOf } from "../../text/words.ts";
import { type FileKind, kindOf } from "./file-kinds.ts";
import { linesOf, readText } from "./files.ts";
import { filesNamedIn } from "./named-files.ts";
import { countIn, type IndexedFile, MAX_FILE_BYTES, type TermIndex } from "./term-index.ts";

const FILES_READ = 30;
/** A hit far behind the best one is seldom right, and leads a small model astray. */
const LEAST_SHARE_OF_BEST = 0.4;
/** Lines outside any definition are scored in blocks of this many. */
const BLOCK_LINES = 30;
const USUAL_PLACE_TERMS = 200;

/** What each kind of match adds to a file's score, beside 1 for the matches in its text. */
const WEIGHT = { path: 0.4, fileName: 0.4, bestPlace: 0.5, exactDefinition: 0.3 };
const KIND_WEIGHT: Record<FileKind, number> = { source: 1, data: 0.6, test: 0.35, docs: 0.35, copy: 0.35 };
/** A query that asks for one of these kinds of file gets it ahead of the source. */
const ASKS_FOR: Partial<Record<FileKind, RegExp>> = {
  test: /\b(?:which|what|find|the|any|existing|unit) (?:tests|test (?:file|case)s?|test (?:for|of|that|covers))\b|\btested\b|\btest_\w/i,
  docs: /\b(?:documented|readme|changelog|(?:the|which) (?:docs|documentation))\b/i,
};

/** A definition, or a block of lines outside any. */
export interface Place {
  definition?: Definition;
  /** The numbers of its lines that match, the best first. */
  matches: number[];
  score: number;
}

export interface Hit {
  path: string;
  lines: string[];
  /** The best first. Empty if only the path matches. */
  places: Place[];
  score: number;
}

/** What one match of each of the query's terms is worth, by the term's id. Rare terms are worth more. */
type Worth = Map<number, number>;

export function rank(root: string, index: TermIndex, files: IndexedFile[], query: Query): Hit[] {
  const worth = worthOfTerms(index, files, query);
  const worthOf = (text: string): number => total(index.idsIn(text), worth);
  /** Of an identifier as a whole, not of its words. */
  const wholeWorthOf = (name: string): number => worth.get(index.idOf(termsOf(name).at(-1) ?? "")) ?? 0;
  const usualLength = files.reduce((sum, { length }) => sum + length, 0) / files.length;
  const askedKinds = Object.entries(ASKS_FOR).flatMap(([kind, pattern]) => (pattern.test(query.text) ? kind : []));
  const paths = files.map(({ path }) => path);
  const namedFiles = filesNamedIn(query.text, paths);
  /** A file that the query names comes first, but not in "Find the tests for src/app.ts". */
  const isFirst = (path: string): boolean =>
    namedFiles.has(path) && (askedKinds.length === 0 || askedKinds.includes(kindOf(path)));
  const namedFirst = (a: { path: string }, b: { path: string }): number =>
    Number(isFirst(b.path)) - Number(isFirst(a.path));

  const candidates = files.flatMap((file) => {
    let text = 0;
    for (const [id, value] of worth) text += value * saturated(countIn(file, id), file.length / usualLength);
    const { path } = file;
    if (text === 0 && !isFirst(path)) return [];
    const stem = path.replace(/(\/(__init__|index|mod))?\.\w+$/, "");
    const kind = kindOf(path);
    const weight = askedKinds.includes(kind) ? 1.1 : KIND_WEIGHT[kind];
    const score = text + WEIGHT.path * worthOf(stem) + WEIGHT.fileName * wholeWorthOf(posix.basename(stem));
    return { path, weight, score };
  });
  candidates.sort((a, b) => namedFirst(a, b) || b.score * b.weight - a.score * a.weight);

  const hits = candidates.slice(0, FILES_READ).map(({ path, weight, score }): Hit => {
    const lines = linesOf(readText(join(root, path), MAX_FILE_BYTES) ?? "");
    const definitions = definitionsIn(lines);
    const places = placesIn(lines, definitions, index, worth);
    const named = new Set(definitions.map(({ name }) => name).filter((name) => query.words.includes(name)));
    const exact = [...named].reduce((sum, name) => sum + wholeWorthOf(name), 0);
    const extra = WEIGHT.bestPlace * (places[0]?.score ?? 0) + WEIGHT.exactDefinition * exact;
    return { path, lines, places, score: (score + extra) * weight };
  });
  const best = Math.max(...hits.map(({ score }) => score));
  return hits
    .filter(({ path, score }) => isFirst(path) || score >= best * LEAST_SHARE_OF_BEST)
    .sort((a, b) => namedFirst(a, b) || b.score - a.score);
}

function worthOfTerms(index: TermIndex, files: IndexedFile[], { terms }: Query): Worth {
  const worth: Worth = new Map();
  for (const [term, weight] of terms) {
    const id = index.idOf(term);
    const holders = files.filter((file) => countIn(file, id) > 0).length;
    if (holders > 0) worth.set(id, weight * Math.log(1 + (files.length - holders + 0.5) / (holders + 0.5)));
  }
  return worth;
}

/** BM25's curve from 0 to 1: each further match adds less, and a long text needs more of them. */
function saturated(count: number, relativeLength: number): number {
  return count / (count + 2 * (0.6 + 0.4 * relativeLength));
}

/** Each term counts once. */
function total(ids: number[], worth: Worth): number {
  return [...new Set(ids)].reduce((sum, id) => sum + (worth.get(id) ?? 0), 0);
}

function placesIn(lines: string[], definitions: Definition[], index: TermIndex, worth: Worth): Place[] {
  // A line belongs to the innermost definition, which starts last.
  const owners = new Array<Definition | undefined>(lines.length + 1);
  for (const definition of definitions) owners.fill(definition, definition.start, definition.end + 1);
  const scored = lines.map((line, at) => {
    const ids = index.idsIn(line);
    const matching = ids.filter((id) => worth.has(id));
    return { number: at + 1, length: ids.length, matching, score: matching.length && total(matching, worth) };
  });

  const groups = Map.groupBy(scored, ({ number }) => owners[number] ?? Math.floor(number / BLOCK_LINES));
  const places = [...groups].flatMap(([owner, own]): Place[] => {
    const matches = own.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
    if (matches.length === 0) return [];
    const definition = typeof owner === "number" ? undefined : owner;
    const relativeLength = own.reduce((sum, { length }) => sum + length, 0) / USUAL_PLACE_TERMS;
    let score = total(index.idsIn(definition?.fullName ?? ""), worth) / 2;
    for (const [id, found] of Map.groupBy(
      matches.flatMap(({ matching }) => matching),
      (id) => id,
    )) {
      score += (worth.get(id) ?? 0) * saturated(found.length, relativeLength);
    }
    return [{ definition, matches: matches.map(({ number }) => number), score }];
  });
  return places.sort((a, b) => b.score - a.score);
}
