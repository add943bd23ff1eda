/** Makes a git worktree for a child to work in, or takes up one in which work is waiting. */
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { messageOf, RunError } from "../../core/errors.ts";
import { isWithin, realPath } from "../../core/paths.ts";
import type { WorktreeOptions } from "../../core/role.ts";
import type { Change } from "../../store/landings.ts";
import { saveWorktree, type Worktree, worktreeHomes, worktreesInUse } from "../../store/worktrees.ts";
import { git } from "../git.ts";
import { readContent } from "../landing/content.ts";
import { planLanding } from "../landing/plan.ts";
import { writeAllOrNothing } from "../landing/transaction.ts";
import { writeTree } from "../snapshot.ts";
import { diffTrees, reversed, treeWith } from "../trees.ts";
import { checkOut } from "./checkout.ts";
import { listUnpatchable } from "./leftovers.ts";
import { dependencyFolders, linkInto } from "./links.ts";
import { removeWorktree } from "./remove.ts";
import { runSetup, stopSetups } from "./setup.ts";
import { sidePlace } from "./side-git.ts";
import { stashOf } from "./stash.ts";
import { moveStart, snapshotOf } from "./work.ts";

/** What a role, or a step of a chain, asks of the worktree. `cwd` is the user's directory to which that is relative. */
export type Needs = WorktreeOptions & { cwd: string };

export interface WorktreeOrder {
  cwd: string;
  needs: Needs[];
  owner: Required<Pick<Worktree, "run" | "runs" | "role" | "task">>;
  /** The name of its folder, unless that is taken. */
  id: string;
  signal: AbortSignal;
}

export async function createWorktree({ cwd, needs, owner, id, signal }: WorktreeOrder): Promise<Worktree> {
  try {
    const repository = realPath(await git(cwd, ["rev-parse", "--show-toplevel"], { signal }));
    const home = worktreeHomes().find((folder) => !isWithin(folder, repository));
    if (!home) throw new Error(`the repository holds ${worktreeHomes()[0]}, where worktrees go`);
    const isTaken = (name: string): boolean => existsSync(join(home, name)) || worktreesInUse.has(join(home, name));
    const path = join(home, isTaken(id) ? randomBytes(4).toString("hex") : id);
    // A `setup` installs the dependencies itself, and would do so through the links.
    const isChosen = needs.some(({ link, setup }) => link || setup);
    const named = isChosen
      ? needs.flatMap((one) => pathsToLink(one, repository))
      : await dependencyFolders(repository, signal);
    const links = [
      ...new Set([
        ...named,
        ...(needs.some(({ link, setup }) => setup || link?.length === 0) ? [] : activeVenv(repository)),
      ]),
    ];
    return await build({ path, repository, links, ...owner }, signal, async (worktree) => {
      worktree.cwd = locate(worktree, cwd);
      await runSetups(worktree, needs, signal);
      worktree.stash = await stashOf(repository);
    });
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof RunError) throw error;
    const fix = "Correct that, or remove `worktree` from the role.";
    throw new RunError("ISOLATION_FAILED", `no worktree could be made: ${messageOf(error)}. ${fix}`);
  }
}

/** For work whose landing is undone: a new copy of the user's files at the old place, in which that work waits. */
export async function recreateWorktree(earlier: Worktree, work: Change[]): Promise<void> {
  const { path, repository, links, cwd, run, runs, role, task, commits, wasSandboxed } = earlier;
  const facts = { path, repository, links, cwd, run, runs, role, task, commits, wasSandboxed, needsSetup: true };
  await build(facts, undefined, async (worktree) => {
    const overwrite: Change[] = [];
    for (const change of work) overwrite.push({ ...change, before: await readContent(path, change.path) });
    await writeAllOrNothing(path, (await planLanding(path, overwrite)).changes);
    // Git may ignore some of these files.
    const paths = work.map((change) => change.path);
    await writeTree(path, paths, (await sidePlace(worktree)).options);
    await moveStart(worktree, work.map(reversed));
    worktree.isOpen = false;
  });
  worktreesInUse.delete(path);
}

/** The record is saved first and marked ready last, so that a kill leaves nothing unknown, and nothing that looks like work. */
async function build(
  facts: Pick<Worktree, "path" | "repository"> & Partial<Worktree>,
  signal: AbortSignal | undefined,
  complete: (worktree: Worktree) => Promise<void>,
): Promise<Worktree> {
  const worktree: Worktree = {
    version: 1,
    gitDir: "",
    base: "",
    pid: process.pid,
    isOpen: true,
    isUnready: true,
    ...facts,
  };
  worktreesInUse.add(worktree.path);
  try {
    saveWorktree(worktree);
    await checkOut(worktree, signal);
    for (const name of worktree.links ?? []) await linkInto(worktree, name, signal);
    const { tree, repositories, place } = await snapshotOf(worktree, signal);
    worktree.start = tree;
    worktree.notWork = [...repositories, ...(await listUnpatchable(worktree, place))];
    await complete(worktree);
    worktree.isUnready = undefined;
    saveWorktree(worktree);
    return worktree;
  } catch (error) {
    await stopSetups(worktree);
    await removeWorktree(worktree).catch(() => {}); // the first error is the one to report
    worktreesInUse.delete(worktree.path);
    throw error;
  }
}

/** Takes up a worktree in which work is waiting. Call it within `withLandingTurn`. */
export async function reopenWorktree(waiting: Worktree, owner: Pick<Worktree, "run" | "runs">): Promise<Worktree> {
  const runs = [...new Set([...(waiting.runs ?? []), ...(owner.runs ?? [])])];
  const worktree = {
    ...waiting,
    ...owner,
    runs,
    pid: process.pid,
    isOpen: true,
    stash: await stashOf(waiting.repository),
  };
  // New work lands on top of what has landed.
  if (waiting.isApplied) worktree.start = (await snapshotOf(worktree)).tree;
  worktree.isApplied = false;
  saveWorktree(worktree);
  worktreesInUse.add(worktree.path);
  return worktree;
}

/** Runs each `setup`. What it makes or changes is not work. */
export async function runSetups(worktree: Worktree, needs: Needs[], signal: AbortSignal): Promise<void> {
  const setups = new Map(needs.flatMap(({ cwd, setup }) => (setup ? [[`${cwd}\0${setup}`, { cwd, setup }]] : [])));
  if (setups.size === 0) return;
  const before = await snapshotOf(worktree, signal);
  const earlier = new Set([...before.repositories, ...(await listUnpatchable(worktree, before.place))]);
  try {
    for (const { cwd, setup } of setups.values()) await runSetup(worktree, setup, locate(worktree, cwd), signal);
    worktree.needsSetup = undefined;
  } finally {
    const { tree, repositories, place } = await snapshotOf(worktree);
    const { start = worktree.base, notWork = [] } = worktree;
    const work = new Set((await diffTrees(place, start, before.tree)).map(({ path }) => path));
    const made = (await diffTrees(place, before.tree, tree)).filter(({ path }) => !work.has(path));
    worktree.start = await treeWith(place, start, made);
    const unpatchable = [...repositories, ...(await listUnpatchable(worktree, place))];
    worktree.notWork = [...notWork, ...unpatchable.filter((name) => !earlier.has(name))];
  }
}

function pathsToLink({ link = [], cwd }: Needs, repository: string): string[] {
  return link.map((name) => {
    const path = relative(repository, resolve(realPath(cwd), name));
    if (path && isWithin(join(repository, path), repository) && !/^\.git($|[/\\])/.test(path)) return path;
    throw new RunError(
      "ROLE_INVALID",
      `\`link\` names ${name}, which is not a file or a folder within the repository.`,
    );
  });
}

/** The child inherits an activated environment. Unless that is linked, its editable installs lead to the user's code. */
function activeVenv(repository: string): string[] {
  const folder = process.env.VIRTUAL_ENV && realPath(process.env.VIRTUAL_ENV);
  return folder && folder !== repository && isWithin(folder, repository) ? [relative(repository, folder)] : [];
}

/** The folder in the worktree that matches one of the user's. */
export function locate({ path, repository }: Worktree, cwd: string): string {
  if (!isWithin(realPath(cwd), repository)) {
    const fix = "Correct the step's `cwd`.";
    throw new RunError("ISOLATION_FAILED", `${cwd} is outside the worktree's repository, ${repository}. ${fix}`);
  }
  const folder = join(path, relative(repository, realPath(cwd)));
  mkdirSync(folder, { recursive: true }); // git has no empty or ignored folders
  return folder;
}
