/**
 * Collects each changed file as it was before a child and after it. A file is copied just before the child first edits
 * it, and git has the files that commands change. What changes while the child waits for its model is somebody else's edit.
 */

import { isWithin, realPath, relativePath } from "../../kernel/paths.ts";
import { hasCacheName } from "../changes/changed-files.ts";
import { type Change, type Content, isIdentical, newFolder, readContent } from "../changes/content.ts";
import { statsOf } from "../changes/snapshot.ts";
import { withContents } from "../changes/trees.ts";
import type { RecordedChanges } from "../changes/watch.ts";
import { foldersAbove } from "../git/file-names.ts";
import { filteredPaths, git } from "../git/git.ts";
import { findMoves } from "../worktree/landing/moves.ts";
import type { Move } from "../worktree/landing/store.ts";

const MAX_FILES = 1000;
const MAX_FILE_BYTES = 16 * 1024 * 1024;
const MAX_BYTES = 128 * 1024 * 1024;
/** A file's time comes from a clock that can lag by this much. */
const CLOCK_LAG_MS = 25;
export const SHARED = "something else changed it, or may have, during the run";

export class Recorder {
  /** The files that were moved. */
  moves: Move[] = [];
  readonly #root: string;
  readonly #startedAt = Date.now();
  /** The first lasts through any queue, and the start of the child. */
  readonly #waits = [{ from: this.#startedAt, to: Number.POSITIVE_INFINITY }];
  /** By their paths in the project. A copy is not `isOriginal` if one of the child's commands had changed the file. */
  readonly #copies = new Map<string, { content?: Content; isOriginal: boolean }>();
  readonly #fromGit = new Map<string, Change>();
  readonly #shared = new Set<string>();

  constructor(root: string) {
    this.#root = root;
  }

  setWaiting(isWaiting: boolean): void {
    const last = this.#waits.at(-1);
    if (last) last.to = Math.min(last.to, Date.now() - CLOCK_LAG_MS);
    if (isWaiting) this.#waits.push({ from: Date.now(), to: Number.POSITIVE_INFINITY });
  }

  async beforeWrite(file: string): Promise<void> {
    const real = realPath(file);
    if (!isWithin(real, this.#root)) return;
    const path = relativePath(this.#root, real);
    const isOthers = this.#wasChangedByOthers(path);
    if (this.#copies.has(path)) return void (isOthers && this.#shared.add(path));
    const stats = statsOf(this.#root, path);
    if (stats && stats.size > MAX_FILE_BYTES) return;
    const isOriginal = isOthers || (stats !== undefined && stats.ctimeMs < this.#startedAt);
    this.#copies.set(path, { content: await readContent(this.#root, path), isOriginal });
  }

  /** Without its filter, git would give such a file in the form that it stores, such as encrypted. */
  async readFromGit({ place, changes }: RecordedChanges): Promise<void> {
    const first = changes.filter(({ path }) => !hasCacheName(path)).slice(0, MAX_FILES);
    if (first.length === 0) return;
    const filtered = await filteredPaths(
      place.root,
      first.map(({ path }) => path),
    );
    const input = Buffer.from(first.map(({ before, after }) => `${(before ?? after)?.oid}\n`).join(""));
    const sizes = await git(place.root, ["cat-file", "--batch-check=%(objectsize)"], { ...place.options, input });
    const sizesBefore = sizes.split("\n").map(Number);
    let total = 0;
    const kept = first.filter(({ path }, at) => {
      const size = Math.max(sizesBefore[at] ?? 0, statsOf(this.#root, path)?.size ?? 0);
      if (!(size <= MAX_FILE_BYTES) || filtered.includes(path)) return false;
      total += size;
      return total <= MAX_BYTES;
    });
    for (const change of await withContents(place, kept)) this.#fromGit.set(change.path, change);
    this.moves = await findMoves(place, kept);
  }

  /** `files` are full paths. Returns their changes and the folders made for them, and why any other cannot be restored. */
  async finish(files: string[]): Promise<{ changes: Change[]; unrecorded: Map<string, string> }> {
    const changes: Change[] = [];
    const unrecorded = new Map<string, string>();
    for (const file of files) {
      const isInProject = isWithin(file, this.#root);
      const path = isInProject ? relativePath(this.#root, file) : file;
      const change = isInProject ? await this.#changeOf(path) : "it is outside the project";
      if (typeof change === "string") unrecorded.set(path, change);
      else if (!isIdentical(change.before, change.after)) changes.push(change);
    }
    const above = new Set(changes.flatMap(({ path, before }) => (before ? [] : foldersAbove(path))));
    const made = [...above].filter((path) => (statsOf(this.#root, path)?.birthtimeMs ?? 0) >= this.#startedAt);
    return { changes: [...changes, ...made.map((path) => ({ path, after: newFolder() }))], unrecorded };
  }

  /** A string says why there is none. */
  async #changeOf(path: string): Promise<Change | string> {
    if (this.#shared.has(path) || this.#wasChangedByOthers(path)) return SHARED;
    const [copy, fromGit] = [this.#copies.get(path), this.#fromGit.get(path)];
    if (fromGit && !copy?.isOriginal) return fromGit;
    if (!copy) return "no copy of it was kept: a command changed it, or it is too large";
    return { path, before: copy.content, after: await readContent(this.#root, path) };
  }

  #wasChangedByOthers(path: string): boolean {
    const changedAt = statsOf(this.#root, path)?.ctimeMs ?? 0;
    return this.#waits.some(({ from, to }) => changedAt > from + 1 && changedAt < to);
  }
}
