/** How often each term occurs in each file of a project. It lives in the child's memory, and follows changes to the files. */
import { statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTick } from "node:timers/promises";
import { secretFilesIn } from "../../core/secret-files.ts";
import { termsOf } from "../../text/words.ts";
import { isGenerated, isSkippedName } from "./file-kinds.ts";
import { listFiles, type Project, readText, tooLarge } from "./files.ts";

export const MAX_FILE_BYTES = 1024 * 1024;
const MAX_TOTAL_MB = 400;
const FILES_BETWEEN_PAUSES = 200;
/** A first, rough split into runs of word characters. It is several times faster than one by Unicode's classes. */
const RUN = /[\w\u0080-\uffff]+/g;

export interface IndexedFile {
  path: string;
  /** Changes when the file does. */
  stamp: string;
  /** The number of its terms; 0 for a binary or generated file. */
  length: number;
  /** The ids of its terms in ascending order, and the count of each. */
  ids: Uint32Array;
  counts: Uint32Array;
}

export class TermIndex {
  readonly #project: Project;
  readonly #termIds = new Map<string, number>();
  /** Splitting and stemming cost the most, so each distinct run goes through them once. */
  readonly #runIds = new Map<string, number[]>();
  readonly #files = new Map<string, IndexedFile>();
  /** The counts of the file that is being read, by id. All zero between files. */
  #tally = new Uint32Array(0);

  constructor(project: Project) {
    this.#project = project;
  }

  /** Reads the files that are new or have changed, and returns all that can be searched. */
  async refresh(signal?: AbortSignal): Promise<IndexedFile[]> {
    const { root } = this.#project;
    const isSecret = secretFilesIn(root);
    const paths = (await listFiles(this.#project, signal)).filter((path) => !isSkippedName(path) && !isSecret(path));
    const found = paths.flatMap((path) => {
      const stats = statSync(join(root, path), { throwIfNoEntry: false });
      return stats && stats.size <= MAX_FILE_BYTES
        ? { path, size: stats.size, stamp: `${stats.size} ${stats.ctimeMs}` }
        : [];
    });
    const bytes = found.reduce((sum, { size }) => sum + size, 0);
    if (bytes > MAX_TOTAL_MB * 2 ** 20) throw tooLarge(`${MAX_TOTAL_MB} MB of text`);

    const files: IndexedFile[] = [];
    for (const { path, stamp } of found) {
      // The pause lets the child notice that it is being stopped.
      if (files.length % FILES_BETWEEN_PAUSES === 0) await nextTick(undefined, { signal });
      const known = this.#files.get(path);
      const file = known?.stamp === stamp ? known : this.#read(path, stamp);
      this.#files.set(path, file);
      files.push(file);
    }
    return files.filter(({ length }) => length > 0);
  }

  /** The ids of a text's terms, in order. */
  idsIn(text: string): number[] {
    const ids: number[] = [];
    for (const run of text.match(RUN) ?? []) {
      for (const id of this.#runIds.get(run) ?? this.#learn(run)) ids.push(id);
    }
    return ids;
  }

  idOf(term: string): number {
    const id = this.#termIds.get(term) ?? this.#termIds.size;
    this.#termIds.set(term, id);
    return id;
  }

  #learn(run: string): number[] {
    // A slice keeps its whole file in memory; a copy does not.
    const copy = Buffer.from(run).toString();
    const ids = termsOf(copy).map((term) => this.idOf(term));
    this.#runIds.set(copy, ids);
    return ids;
  }

  #read(path: string, stamp: string): IndexedFile {
    const text = readText(join(this.#project.root, path), MAX_FILE_BYTES);
    const all = text === undefined || isGenerated(path, text) ? [] : this.idsIn(`${path}\n${text}`);
    if (this.#tally.length < this.#termIds.size) this.#tally = new Uint32Array(this.#termIds.size * 2);
    const tally = this.#tally;
    const distinct: number[] = [];
    for (const id of all) {
      if (tally[id] === 0) distinct.push(id);
      tally[id] = (tally[id] ?? 0) + 1;
    }
    const ids = new Uint32Array(distinct).sort();
    const counts = ids.map((id) => tally[id] ?? 0);
    for (const id of distinct) tally[id] = 0;
    return { path, stamp, length: all.length, ids, counts };
  }
}

export function countIn({ ids, counts }: IndexedFile, id: number): number {
  return counts[positionOf(id, ids)] ?? 0;
}

/** A binary search. -1 if the id is not there. */
function positionOf(id: number, ids: Uint32Array): number {
  let [low, high] = [0, ids.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ids[middle] ?? 0) < id) low = middle + 1;
    else high = middle;
  }
  return ids[low] === id ? low : -1;
}
