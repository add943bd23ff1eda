/** The files of a project, as ripgrep lists them: without what its ignore files name, and without following links. */
import { execFile } from "node:child_process";
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { delimiter, join, sep } from "node:path";
import { promisify } from "node:util";
import { createGrepTool, getAgentDir } from "@earendil-works/pi-coding-agent";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { repositoryOf } from "../../core/paths.ts";

const MAX_FILES = 50_000;
/** Enough for the names of that many files. A longer list is cut short, so that a huge folder is refused at once. */
const MAX_LIST_BYTES = MAX_FILES * 160;
const LIST = ["--files", "--null", "--no-config", "--no-messages", "--hidden"];
/** Outside a repository, only the folder's own ignore files count. Those above it may be a home's, with a `*`. */
const OWN_IGNORE_FILES = ["--no-require-git", "--no-ignore-parent", "--no-ignore-global"];
/** Left out also where no ignore file names them. */
const NEVER_LISTED = [".git", ".hg", ".svn", "node_modules", ".venv", "site-packages", "__pycache__"];

/** Where a child works, and what its sandbox lets it read. */
export interface Project {
  root: string;
  mayRead(absolutePath: string): boolean;
}

export function tooLarge(limit: string): Error {
  return new Error(`This folder has more than ${limit}, which is the limit of code_search. Use grep.`);
}

/** Sorted, relative to the root, and with `/` between folders. */
export async function listFiles(project: Project, signal?: AbortSignal): Promise<string[]> {
  const listing = await list(project.root, signal).catch(async (error) => {
    if (error.code !== "ENOENT") throw error;
    // Pi's own grep installs ripgrep, or says why it cannot.
    await createGrepTool(project.root).execute("install", { pattern: "", path: import.meta.filename }, signal);
    return list(project.root, signal);
  });
  const paths = listing.split("\0").filter(Boolean);
  if (paths.length > MAX_FILES) throw tooLarge(`${MAX_FILES} files`);
  return paths
    .filter((path) => project.mayRead(join(project.root, path)))
    .map((path) => path.replaceAll(sep, "/"))
    .sort();
}

async function list(root: string, signal?: AbortSignal): Promise<string> {
  // A folder that its repository ignores wholly is no part of that.
  return (repositoryOf(root) && (await runRipgrep(root, [], signal))) || runRipgrep(root, OWN_IGNORE_FILES, signal);
}

async function runRipgrep(cwd: string, flags: string[], signal?: AbortSignal): Promise<string> {
  const env = { ...process.env, PATH: [join(getAgentDir(), "bin"), process.env.PATH].join(delimiter) };
  const args = [...LIST, ...flags, ...NEVER_LISTED.map((name) => `--glob=!${name}`)];
  try {
    return (await promisify(execFile)("rg", args, { cwd, env, signal, maxBuffer: MAX_LIST_BYTES })).stdout;
  } catch (error) {
    const { code, stdout } = error as { code?: number | string; stdout: string };
    if (code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") throw tooLarge(`${MAX_FILES} files`);
    // Exit code 1 means no files, and 2 that some folder could not be opened.
    if (code === 1 || code === 2) return stdout;
    throw error;
  }
}

/** The text of a file's first `maxBytes`. Undefined for what is missing, unreadable, no regular file, or binary. */
export function readText(file: string, maxBytes: number): string | undefined {
  let descriptor: number | undefined;
  try {
    const stats = statSync(file);
    if (!stats.isFile()) return undefined;
    descriptor = openSync(file, "r");
    const bytes = Buffer.allocUnsafe(Math.min(stats.size, maxBytes));
    const text = legacyHookDecode(bytes.subarray(0, readSync(descriptor, bytes)));
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function linesOf(text: string): string[] {
  return text.replace(/\r?\n$/, "").split(/\r?\n/);
}
