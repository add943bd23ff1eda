/** Finds out which files a child changes in the user's own tree. */
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { shared } from "../core/concurrency.ts";
import { isWithin, realPath, repositoryOf } from "../core/paths.ts";
import { git, gitList, withoutFilters } from "./git.ts";
import { findDifferences, privateGit, sizeOf, writeTree } from "./snapshot.ts";

/** With more uncommitted files than this, recording them would hold up the child for too long. */
const MAX_FILES = 20_000;
const MAX_BYTES = 200 * 1024 * 1024;
const MAX_DIFF_BYTES = 16 * 1024 * 1024;

export interface Watch {
  /** Whether anything else that can write has been at work in the same place. */
  isShared: boolean;
  /** The full paths that differ from the start, their diff, and a test of whether git sees a path at all. Undefined if git cannot say. */
  finish(only?: string[]): Promise<{ paths: string[]; diff: string; covers(path: string): boolean } | undefined>;
}

const watches = shared("change-watches", () => new Map<Watch, string>());

/** Tells the watches that something else is writing in `cwd`. Returns whether there was any. */
export function noteWriter(cwd: string): boolean {
  const folder = realPath(cwd);
  const overlapping = [...watches].filter(([, root]) => isWithin(folder, root) || isWithin(root, folder));
  for (const [watch] of overlapping) watch.isShared = true;
  return overlapping.length > 0;
}

export async function watchChanges(cwd: string, signal: AbortSignal): Promise<Watch> {
  const repository = repositoryOf(realPath(cwd));
  const root = repository ?? realPath(cwd);
  const folder = repository && mkdtempSync(join(tmpdir(), "pi-subagent-"));
  let compare: Watch["finish"] | undefined;
  const watch: Watch = {
    isShared: noteWriter(root),
    async finish(only) {
      const changes = await compare?.(only).catch(() => undefined);
      watches.delete(watch);
      if (folder) rmSync(folder, { recursive: true, force: true });
      return changes;
    },
  };
  watches.set(watch, root);
  if (folder) compare = await record(root, folder, signal).catch(() => undefined);
  return watch;
}

async function record(root: string, folder: string, signal: AbortSignal): Promise<Watch["finish"]> {
  // A filter is a program, and a sandboxed child could choose which files it is run on.
  const options = await privateGit(root, folder, { config: await withoutFilters(root) });
  const snapshot = async (signal?: AbortSignal): Promise<string> => {
    const { paths } = await findDifferences(root, { ...options, signal });
    const bytes = paths.reduce((sum, path) => sum + (sizeOf(root, path) ?? 0), 0);
    if (paths.length > MAX_FILES || bytes > MAX_BYTES) throw new Error("too many uncommitted files");
    return writeTree(root, paths, { ...options, signal });
  };
  const before = await snapshot(signal);

  return async (only) => {
    const trees = [before, await snapshot()];
    const all = await gitList(root, ["diff-tree", "-r", "-z", "--name-only", ...trees], options);
    const names = all.filter((name) => !only || only.includes(join(root, name)));
    const output = join(folder, "diff");
    const limit = names.length < all.length ? names : [];
    if (names.length > 0)
      await git(root, ["--literal-pathspecs", "diff-tree", "-p", ...trees, "--", ...limit], { ...options, output });
    const isReadable = existsSync(output) && (sizeOf(folder, "diff") ?? 0) <= MAX_DIFF_BYTES;
    const seen = new Set((await gitList(root, ["ls-files", "-z"], options)).map((name) => join(root, name)));
    const diff = isReadable ? readFileSync(output, "utf8") : "";
    return {
      paths: names.map((name) => join(root, name)),
      diff,
      covers: (path) => seen.has(path) || !existsSync(path),
    };
  };
}
