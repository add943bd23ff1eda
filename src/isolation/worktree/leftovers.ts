/** What a worktree holds that no patch can: ignored files, files among links, submodules and inner repositories. */
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isWithin } from "../../core/paths.ts";
import type { WorktreeFacts } from "../../core/protocol.ts";
import type { Worktree } from "../../store/worktrees.ts";
import { listOf } from "../../text/printable.ts";
import { gitList, inertOptions } from "../git.ts";
import { type Differences, statsOf } from "../snapshot.ts";
import type { Place } from "../trees.ts";

/** What running the tests leaves behind. */
const CACHE =
  /(^|\/)(__pycache__|\.\w+_cache|\.cache|\.vite|\.nyc_output|\.eslintcache|[\w.-]+\.(pyc|tsbuildinfo))(\/|$)/;
/** The standard mark of a folder that can be made again. Cargo, pytest and others write it. */
const CACHE_MARK = "CACHEDIR.TAG";

/** What git ignores, and what stands in a linked folder without being a link. A folder's name ends in `/`. */
export async function listUnpatchable({ path, links = [] }: WorktreeFacts, { options }: Place): Promise<string[]> {
  const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory"];
  const ignored = (await gitList(path, args, options)).filter((name) => !links.some((link) => isWithin(name, link)));
  const amongLinks = links.flatMap((link) => {
    const stats = statsOf(path, link);
    if (!stats?.isDirectory()) return stats?.isFile() ? link : [];
    const own = readdirSync(join(path, link), { withFileTypes: true }).filter((entry) => !entry.isSymbolicLink());
    return own.map((entry) => `${link}/${entry.name}${entry.isDirectory() ? "/" : ""}`);
  });
  return [...ignored, ...amongLinks];
}

export function hasCacheName(name: string): boolean {
  return CACHE.test(name);
}

export function isCache({ path }: WorktreeFacts, name: string): boolean {
  return hasCacheName(name) || existsSync(join(path, name, CACHE_MARK));
}

export async function describeLeftovers(worktree: Worktree, found: Differences & { place: Place }): Promise<string[]> {
  const { path, links = [], notWork = [], written = [] } = worktree;
  const isNew = (name: string): boolean => !notWork.includes(name) && !isCache(worktree, name);
  const unpatchable = await listUnpatchable(worktree, found.place);
  // A file that the child wrote itself is work, even in a folder that was there before or holds a build.
  const own = written.filter(
    (name) => statsOf(path, name) && unpatchable.some((one) => !isNew(one) && isWithin(name, one)),
  );
  const { linked = [], ignored = [] } = Object.groupBy([...unpatchable.filter(isNew), ...own], (name) =>
    links.some((link) => isWithin(name, link)) ? "linked" : "ignored",
  );
  const submodules: string[] = [];
  for (const one of found.submodules)
    if (await isSubmoduleChanged(join(path, one.path), one.commit)) submodules.push(one.path);
  const histories = found.repositories.filter((name) => isNew(name) && !links.some((link) => isWithin(name, link)));

  const kinds: [string[], (names: string) => string][] = [
    [submodules, (names) => `changes in the submodule ${names}`],
    [histories, (names) => `the git history of ${names}`],
    [ignored, (names) => `files that git ignores (${names})`],
    [linked, (names) => `files among those that \`link\` names (${names})`],
    [found.unreadable, (names) => `files that cannot be read (${names})`],
    [
      [`${path}.first.patch`].filter(existsSync),
      (names) => `the changes of an attempt before it was escalated (${names})`,
    ],
  ];
  return kinds.flatMap(([names, describe]) => (names.length > 0 ? describe(listOf(names)) : []));
}

/** A submodule's folder starts out empty. A repository in it may be the child's, so git must run none of its programs. */
async function isSubmoduleChanged(folder: string, commit: string): Promise<boolean> {
  if (!existsSync(join(folder, ".git"))) return existsSync(folder) && readdirSync(folder).length > 0;
  try {
    const options = await inertOptions(folder);
    const staged = await gitList(folder, ["diff-index", "-z", "--cached", "--name-only", commit], options);
    const unstaged = await gitList(folder, ["ls-files", "-z", "--modified", "--others", "--exclude-standard"], options);
    return staged.length + unstaged.length > 0;
  } catch {
    return true; // it is some other repository
  }
}
