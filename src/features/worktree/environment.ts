/** Keeps a command in a worktree from finding the user's own code through its environment. */

import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import type { BashOperations } from "@earendil-works/pi-coding-agent";
import { IS_WINDOWS } from "../../kernel/platform.ts";
import { forBash, namesFolder, replaceFolder } from "../../kernel/text/folders.ts";
import { shellQuoted } from "../../kernel/text/printable.ts";
import { globalConfigOf } from "./clone.ts";
import type { WorktreeFacts } from "./index.ts";
import { HOLDS_PATHS, readScript } from "./links.ts";

const SEARCH_PATH = /^(\w*PATH|Path|VIRTUAL_ENV|CONDA_PREFIX)$/;
const PYTHON_PROJECT = ["pyproject.toml", "setup.py"];
const LIST_SITES = `python3 -c 'import site; print(*site.getsitepackages(), site.getusersitepackages(), sep="\\n")'`;

/**
 * The command, with search paths such as PATH and PYTHONPATH moved into the worktree. They are set for the command
 * alone, since the child's own process must not find programs in a folder that the model writes to.
 */
export function withWorktreePaths(command: string, { path, repository }: WorktreeFacts): string {
  const move = (entry: string): string => {
    const moved = replaceFolder(entry, [repository, path]);
    return existsSync(moved) ? moved : entry;
  };
  const exports = Object.entries(process.env).flatMap(([name, value = ""]) => {
    const moved = SEARCH_PATH.test(name) ? value.split(delimiter).map(move).join(delimiter) : value;
    // Git Bash has rewritten PATH in its own form, and has added its own programs to it.
    if (IS_WINDOWS && /^path$/i.test(name))
      return value
        .split(delimiter)
        .flatMap((entry) => (move(entry) === entry ? [] : replacingInPath(entry, move(entry))));
    return moved === value ? [] : `export ${name}=${shellQuoted(moved)}; `;
  });
  return `${exports.join("")}${gitEnvironment(path)}${command}`;
}

export function replacingInPath(from: string, to: string): string {
  return `from=${shellQuoted(forBash(from))} to=${shellQuoted(forBash(to))}; PATH=\${PATH//"$from"/"$to"}; `;
}

/** Git must find no repository but the child's, even if the child has deleted that, and write to no file of the user's. */
function gitEnvironment(path: string): string {
  const config = globalConfigOf(join(path, ".git"));
  const ceiling = `GIT_CEILING_DIRECTORIES=${shellQuoted(dirname(path))}`;
  return `unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; export ${ceiling} GIT_CONFIG_GLOBAL=${shellQuoted(config)}; `;
}

/** The file of an editable install, outside the worktree, that makes Python import the user's own copy of the project. */
export async function findEditableInstall(
  shell: BashOperations,
  cwd: string,
  worktree: WorktreeFacts,
): Promise<string | undefined> {
  if (![cwd, worktree.path].some((folder) => PYTHON_PROJECT.some((name) => existsSync(join(folder, name)))))
    return undefined;
  const chunks: Buffer[] = [];
  await shell.exec(withWorktreePaths(LIST_SITES, worktree), cwd, { onData: (data) => chunks.push(data) });
  for (const site of Buffer.concat(chunks).toString().split(/\r?\n/)) {
    for (const name of await readdir(site).catch(() => [])) {
      const text = HOLDS_PATHS.test(`site-packages/${name}`) ? await readScript(join(site, name)) : "";
      if (namesFolder(text, worktree.repository)) return join(site, name);
    }
  }
  return undefined;
}
