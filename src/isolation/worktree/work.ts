/** The work in a worktree: how its files differ from the start, and what else it holds. */
import { rmSync } from "node:fs";
import { isWithin } from "../../core/paths.ts";
import { writePrivate } from "../../store/files.ts";
import type { Change } from "../../store/landings.ts";
import { saveWorktree, type Worktree } from "../../store/worktrees.ts";
import { git, gitBytes, gitList } from "../git.ts";
import { type Differences, findDifferences, sizeOf, writeTree } from "../snapshot.ts";
import { removeStandIns } from "../stand-ins.ts";
import { diffTrees, type Place, patchOf, reversed, type TreeChange, treeWith, treeWithContents } from "../trees.ts";
import { describeLeftovers } from "./leftovers.ts";
import { childsGit, sidePlace } from "./side-git.ts";

export interface Work {
  /** Where git can read these two trees. */
  place: Place;
  start: string;
  tree: string;
  changes: TreeChange[];
  /** Work that a patch cannot hold, in words. */
  leftovers: string[];
  /** Files of the user's that the child's git took for its own untidiness, and removed or reset. That is not work. */
  spared: string[];
  /** Git cannot read the worktree, so this is its saved patch on the user's files, which cannot be split. */
  isFromPatch?: boolean;
  /** Set if the child has made commits. */
  commits?: { base: string; head: string };
}

export type Snapshot = Differences & { tree: string; place: Place };

/** The tree of the worktree's files as they are now, without what is linked. */
export async function snapshotOf(worktree: Worktree, signal?: AbortSignal): Promise<Snapshot> {
  const { path, base, links = [] } = worktree;
  const place = await sidePlace(worktree, signal);
  const differences = await findDifferences(path, place.options);
  // An ignored file counts if the child has added it to git.
  const own = childsGit(worktree);
  const added = ["diff-index", "-z", "--cached", "--name-only", "--diff-filter=A", base];
  const staged = own ? await gitList(path, added, own) : [];
  const paths = [...differences.paths, ...staged.filter((name) => sizeOf(path, name) !== undefined)];
  const unlinked = paths.filter((name) => !links.some((link) => isWithin(name, link)));
  return { ...differences, place, tree: await writeTree(path, unlinked, place.options) };
}

/** Finds the work, and brings the patch up to date. */
export async function inspect(worktree: Worktree): Promise<Work> {
  const { path, base, start = base, cwd = path, landedPaths = [] } = worktree;
  await removeStandIns(cwd);
  const snapshot = await snapshotOf(worktree);
  const { place } = snapshot;

  // A file that was only copied in is not in `base`, so `git clean` or `git reset --hard` takes it back to that.
  const sinceBase = new Set([...landedPaths, ...(await diffTrees(place, base, snapshot.tree)).map((one) => one.path)]);
  const { changes = [], spared = [] } = Object.groupBy(await diffTrees(place, start, snapshot.tree), (change) =>
    sinceBase.has(change.path) ? "changes" : "spared",
  );
  const tree = await treeWith(place, snapshot.tree, spared.map(reversed));
  const work = {
    place,
    start,
    tree,
    changes,
    leftovers: await describeLeftovers(worktree, snapshot),
    spared: spared.map((change) => change.path),
    commits: await commitsOf(worktree),
  };
  if (changes.length === 0) rmSync(`${path}.patch`, { force: true });
  else writePrivate(`${path}.patch`, await patchOf(place, start, tree));
  return work;
}

async function commitsOf(worktree: Worktree): Promise<Work["commits"]> {
  const { path, base } = worktree;
  const own = childsGit(worktree);
  const head = own && (await git(path, ["rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--not", base], own));
  return head ? { base, head } : undefined;
}

/** From now on, the `after` of each change counts as what the child started from. Returns the work that this leaves. */
export async function moveStart(worktree: Worktree, changes: Change[]): Promise<Work> {
  const { base, start = base, landedPaths = [] } = worktree;
  worktree.start = await treeWithContents(await sidePlace(worktree), start, changes);
  worktree.landedPaths = [...new Set([...landedPaths, ...changes.map(({ path }) => path)])];
  saveWorktree(worktree);
  const work = await inspect(worktree);
  await keepObjects(worktree, work);
  return work;
}

/** Copies the objects that the work needs from the user's .git, so that it still lands if the project is cloned anew. */
export async function keepObjects({ base }: Worktree, { place, start, tree, changes }: Work): Promise<void> {
  if (changes.length === 0) return;
  const { root, options } = place;
  const sides = (found: TreeChange[]): { mode: string; oid: string }[] =>
    found.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  const folders = sides(await diffTrees(place, base, tree, "-t")).filter(({ mode }) => mode === "040000");
  const tops = await git(root, ["rev-parse", base, `${base}^{tree}`, `${start}^{tree}`, tree], options);
  const oids = [...folders, ...sides(await diffTrees(place, start, tree, "-t"))].map(({ oid }) => oid);
  const input = `${[tops, ...oids].join("\n")}\n`;
  const pack = await gitBytes(root, ["pack-objects", "--stdout", "--window=0", "--compression=0"], {
    ...options,
    input,
  });
  const env = { ...options.env, GIT_ALTERNATE_OBJECT_DIRECTORIES: "" };
  await git(root, ["unpack-objects", "-q"], { ...options, env, input: pack });
}
