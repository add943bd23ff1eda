// A repository with a role that works in a worktree, and a parent in the test's own process.
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { nameFromBytes, nameToBytes } from "../../src/text/file-names.ts";
import { call } from "./model-server.ts";
import { openParent } from "./parent.ts";
import { createWorld } from "./world.ts";

export const COMMIT = "git -c user.name=a -c user.email=a@example.com commit -qm";
export const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
export const WORKTREES = "~/pi-subagent-worktrees";

/** `work` has a child run a command in a worktree, and returns the result, whose answer is the command's output. */
export async function repository(t, { files, settings, worktree = true, ...keys } = {}) {
  const roles = { apart: { worktree, ...keys } };
  const world = await createWorld(t, { roles, settings, files: { "a.txt": LINES, ...files } });
  world.commit();
  const pi = await openParent(world);
  const work = async (command, options) => {
    const ask = world.ask("apart", call("bash", { command }), ({ results }) => results.at(-1));
    const [result] = await pi.delegate({ ...ask, ...options });
    return { ...result, id: result.details.run };
  };
  return { world, pi, work };
}

/** Every entry below `root` but .git, with its permissions and its bytes. */
export function treeOf(root, folder = "") {
  const entries = {};
  for (const name of readdirSync(nameToBytes(join(root, folder)), "buffer").map(nameFromBytes)) {
    if (name === ".git") continue;
    const path = join(folder, name);
    const file = nameToBytes(join(root, path));
    const stats = lstatSync(file);
    const mode = stats.mode.toString(8);
    if (stats.isDirectory()) Object.assign(entries, { [path]: mode }, treeOf(root, path));
    else entries[path] = `${mode} ${stats.isFile() ? readFileSync(file, "latin1") : readlinkSync(file, "latin1")}`;
  }
  return entries;
}

/** Lays out a project and this package's files as an earlier release has left them. Returns their paths. */
export function restoreFixture(world, name) {
  const files = JSON.parse(readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8"));
  return Object.entries(files).map(([path, content]) => {
    const file = join(world.root, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(
      file,
      content.base64 ? Buffer.from(content.base64, "base64") : content.replaceAll("{root}", world.root),
    );
    return file;
  });
}
