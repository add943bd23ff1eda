/** Records the files of a working tree as a git tree, with an index and objects of its own, so that the user's .git stays as it is. */
import { cpSync, existsSync, lstatSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { type GitOptions, git, gitList } from "./git.ts";

/** Options under which git keeps its index and its new objects in `folder`. The index starts as a copy of the real one. */
export async function privateGit(root: string, folder: string, options: GitOptions = {}): Promise<GitOptions> {
  const pathOf = (name: string): Promise<string> =>
    git(root, ["rev-parse", "--path-format=absolute", "--git-path", name], options);
  const [realIndex, realObjects] = await Promise.all([pathOf("index"), pathOf("objects")]);
  const [index, objects] = [join(folder, "index"), join(folder, "objects")];
  mkdirSync(objects, { recursive: true, mode: 0o700 });
  // Git needs the index's own timestamp to notice a file that changed in the moment the index was written.
  if (!existsSync(index) && existsSync(realIndex)) cpSync(realIndex, index, { preserveTimestamps: true });
  return {
    ...options,
    config: {
      "core.sparseCheckout": "false",
      "index.sparse": "false",
      "core.looseCompression": "1",
      ...options.config,
    },
    env: {
      ...options.env,
      GIT_INDEX_FILE: index,
      GIT_OBJECT_DIRECTORY: objects,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(realObjects), // quoted, since a path may hold `:`
    },
  };
}

export interface Differences {
  /** The paths that differ from the index, without those that git ignores. */
  paths: string[];
  /** Repositories within the tree that are not submodules. Their files are among `paths`, and their history is not. */
  repositories: string[];
  submodules: string[];
}

export async function findDifferences(root: string, options: GitOptions): Promise<Differences> {
  const entries = (await gitList(root, ["ls-files", "-z", "-v", "--stage"], options)).map((line) => ({
    isUnwatched: /^[Sa-z]/.test(line),
    isSubmodule: line.slice(2).startsWith("160000"),
    path: line.slice(line.indexOf("\t") + 1),
  }));
  // Git does not look at a file that is marked skip-worktree or assume-unchanged, though the user may have edited it.
  const unwatched = entries.filter(({ isUnwatched, path }) => isUnwatched && existsSync(join(root, path)));
  for (const flag of unwatched.length > 0 ? ["--no-skip-worktree", "--no-assume-unchanged"] : []) {
    await git(root, ["update-index", flag, "-z", "--stdin"], {
      ...options,
      input: asInput(unwatched.map(({ path }) => path)),
    });
  }

  const submodules = entries.filter(({ isSubmodule }) => isSubmodule).map(({ path }) => path);
  const listed = await gitList(root, ["ls-files", "-z", "--modified", "--others", "--exclude-standard"], options);
  const paths = [...new Set(listed)].filter((path) => !submodules.includes(path));
  const repositories: string[] = [];
  // Git lists a repository as one path that ends in `/`. This loop also reaches the paths that it adds.
  for (const path of paths) {
    if (!path.endsWith("/")) continue;
    repositories.push(path);
    const inner = await gitList(join(root, path), ["ls-files", "-z", "-co", "--exclude-standard"], {
      signal: options.signal,
    });
    for (const name of inner) paths.push(path + name);
  }
  return { paths: paths.filter((path) => !path.endsWith("/")), repositories, submodules };
}

/** Brings these paths up to date in the index, and returns the index's tree. */
export async function writeTree(root: string, paths: string[], options: GitOptions): Promise<string> {
  // A path that is now a folder was a file, and its contents have paths of their own.
  const { gone = [], present = [] } = Object.groupBy(paths, (path) =>
    sizeOf(root, path) === undefined ? "gone" : "present",
  );
  if (gone.length > 0)
    await git(root, ["update-index", "--force-remove", "-z", "--stdin"], { ...options, input: asInput(gone) });
  await git(root, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
    ...options,
    input: asInput(present),
  });
  return git(root, ["write-tree"], options);
}

/** Undefined unless the path is a file or a link. */
export function sizeOf(root: string, path: string): number | undefined {
  try {
    const stats = lstatSync(join(root, path));
    return stats.isDirectory() ? undefined : stats.size;
  } catch {
    return undefined;
  }
}

function asInput(paths: string[]): string {
  return paths.map((path) => `${path}\0`).join("");
}
