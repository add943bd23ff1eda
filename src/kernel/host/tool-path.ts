/**
 * The path that one of Pi's file tools would open. The rules differ between releases, as for a leading `@`, and Pi does
 * not export them. So the running Pi's own tools are asked, with operations that touch nothing.
 */
import { lstat } from "node:fs/promises";
import { createReadTool, createWriteTool } from "@earendil-works/pi-coding-agent";

/** Absolute, with links not yet followed. Except for `write`, Pi tries other spellings of a name that is not there. */
export async function toolPath(tool: string, typed: string, cwd: string): Promise<string> {
  const tried: string[] = [];
  let found: string | undefined;
  const note = async (path: string): Promise<never> => {
    found = path;
    throw new Error("This was only a question.");
  };
  const access = async (path: string): Promise<never> => {
    tried.push(path);
    await lstat(path);
    return note(path);
  };
  const probe =
    tool === "write"
      ? createWriteTool(cwd, { operations: { mkdir: async () => {}, writeFile: note } }).execute("", {
          path: typed,
          content: "",
        })
      : createReadTool(cwd, { operations: { access, readFile: note } }).execute("", { path: typed });
  const error = await probe.catch((thrown) => thrown);
  const path = found ?? tried[0];
  if (path === undefined) throw error;
  return path;
}
