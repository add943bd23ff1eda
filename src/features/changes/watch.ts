/** Finds out which files a child changes in the user's own tree. */

import { type Dirent, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../kernel/errors.ts";
import { agentPath, realPath, repositoryOf } from "../../kernel/paths.ts";
import { createTemporaryFolder } from "../../kernel/temporary.ts";
import { type GitOptions, git, gitList } from "../git/git.ts";
import type { Losses } from "./changed-files.ts";
import { findDifferences, listPlaceholders, privateGit, sizeOf, statsOf, writeTree } from "./snapshot.ts";
import { diffTrees, lossesOf, type Place, type TreeChange, treeWith } from "./trees.ts";
import { noteWriter, watches } from "./writers.ts";

/** With more files to look at than this, recording them would hold up the child for too long. */
const MAX_FILES = 20_000;
/** Past this, uncommitted files are known only by their size and time. */
const MAX_BYTES = 200 * 1024 * 1024;
const MAX_DIFF_BYTES = 16 * 1024 * 1024;
/** Without git there is no ignore file to go by. */
const NOT_WALKED = /^(\.git|node_modules|__pycache__|\.venv|\.cache)$/;

export interface Changes {
  /** The full paths that differ from the start. So are the keys of `losses`. */
  paths: string[];
  losses: Losses;
  diff: string;
  /** Whether a change to this path would have been seen. */
  covers(path: string): boolean;
  /** In a repository: both sides of each change, which can be read until the watch has finished. */
  recorded?: RecordedChanges;
}

export interface RecordedChanges {
  place: Place;
  changes: TreeChange[];
}

/** With `only`, no other path is looked for. */
type Compare = (only?: string[]) => Promise<Changes>;

export interface Watch {
  /** Whether anything else that can write has been at work in the same place. */
  isShared: boolean;
  /** The changes since the start, or why they cannot be known. */
  look(only?: string[]): Promise<Changes | string>;
  /** The same, for the last time. `read` must not throw. */
  finish(only?: string[], read?: (recorded: RecordedChanges) => Promise<void>): Promise<Changes | string>;
}

/** An onlooker, such as a child in a worktree, is not expected to write there, and so casts no doubt on other watches. */
export async function watchChanges(cwd: string, signal: AbortSignal, { isOnlooker = false } = {}): Promise<Watch> {
  const repository = repositoryOf(realPath(cwd));
  const root = repository ?? realPath(cwd);
  const folder = repository && createTemporaryFolder();
  let recording: Promise<Compare>;
  const watch: Watch = {
    isShared: !isOnlooker && noteWriter(root),
    look: (only) => recording.then((compare) => compare(only)).catch(messageOf),
    async finish(only, read) {
      const changes = await watch.look(only);
      if (typeof changes !== "string" && changes.recorded) await read?.(changes.recorded);
      watches.delete(watch);
      if (folder) rmSync(folder, { recursive: true, force: true });
      return changes;
    },
  };
  if (!isOnlooker) watches.set(watch, root);
  recording = folder ? recordWithGit(root, folder, signal) : recordWithoutGit(root);
  await recording.catch(() => {}); // `finish` gives the reason
  return watch;
}

async function recordWithGit(root: string, folder: string, signal: AbortSignal): Promise<Compare> {
  const stamped = new Set<string>();
  const snapshot = async (signal?: AbortSignal): Promise<{ tree: string; stamps: Stamps; options: GitOptions }> => {
    // Read anew, since the child may have added a filter.
    const options = await privateGit(root, folder);
    const { paths, unreadable, respelled } = await findDifferences(root, { ...options, signal });
    if (paths.length > MAX_FILES) throw new Error(`there are over ${MAX_FILES} uncommitted files`);
    const sized = paths.map((path) => ({ path, size: sizeOf(root, path) ?? 0 })).sort((a, b) => a.size - b.size);
    let bytes = 0;
    for (const { path, size } of sized) {
      bytes += size;
      if (bytes > MAX_BYTES) stamped.add(path);
    }
    for (const path of unreadable) stamped.add(path);
    const hashed = paths.filter((path) => !stamped.has(path));
    return {
      options,
      stamps: stampsOf(root, [...stamped]),
      tree: await writeTree(root, hashed, { ...options, signal }, respelled),
    };
  };
  const before = await snapshot(signal);

  return async (only) => {
    const after = await snapshot();
    const { options } = after;
    const place = { root, options };
    const isWanted = (name: string): boolean => !only || only.includes(join(root, name));
    const changes = (await diffTrees(place, before.tree, after.tree)).filter(({ path }) => isWanted(path));
    const tree = only ? await treeWith(place, before.tree, changes) : after.tree;
    const output = join(folder, "diff");
    await git(root, ["diff-tree", "-p", before.tree, tree], { ...options, output });
    const names = [...changes.map(({ path }) => path), ...differing(before.stamps, after.stamps).filter(isWanted)];
    const losses = Object.entries(await lossesOf(place, before.tree, tree));
    const seen = new Set(
      [...(await gitList(root, ["ls-files", "-z"], options)), ...stamped].map((name) => join(root, name)),
    );
    return {
      paths: names.map((name) => join(root, name)),
      losses: Object.fromEntries(losses.map(([name, loss]) => [join(root, name), loss])),
      recorded: { place, changes },
      diff: (sizeOf(folder, "diff") ?? 0) <= MAX_DIFF_BYTES ? readFileSync(output, "utf8") : "",
      covers: (path) => seen.has(path) || !existsSync(path),
    };
  };
}

async function recordWithoutGit(root: string): Promise<Compare> {
  const before = stampsOf(root, await walk(root));
  return async (only) => {
    const after = stampsOf(root, await walk(root));
    const paths = differing(before, after).map((name) => join(root, name));
    const seen = new Set([...after.keys()].map((name) => join(root, name)));
    return {
      paths: paths.filter((path) => !only || only.includes(path)),
      losses: {},
      diff: "",
      covers: (path) => seen.has(path) || !existsSync(path),
    };
  };
}

async function walk(root: string): Promise<string[]> {
  const [folders, files] = [[""], [] as string[]];
  const piFolder = realPath(agentPath());
  // This loop also reaches the folders that it adds.
  for (const folder of folders) {
    for (const entry of readFolder(join(root, folder))) {
      const name = join(folder, entry.name);
      if (!entry.isDirectory()) files.push(name);
      else if (!NOT_WALKED.test(entry.name) && join(root, name) !== piFolder) folders.push(name);
    }
    if (files.length + folders.length > MAX_FILES)
      throw new Error(`the folder has no git, and over ${MAX_FILES} files`);
  }
  const standIns = await listPlaceholders();
  return files.filter((name) => !standIns.has(join(root, name)));
}

function readFolder(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return []; // the child cannot read it either
  }
}

/** For each file, a value that any write to it changes. */
type Stamps = Map<string, string>;

function stampsOf(root: string, names: string[]): Stamps {
  return new Map(
    names.flatMap((name) => {
      const stats = statsOf(root, name);
      return stats ? [[name, `${stats.size} ${Math.round(stats.mtimeMs)} ${stats.ino} ${stats.mode}`]] : [];
    }),
  );
}

function differing(before: Stamps, after: Stamps): string[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .sort();
}
