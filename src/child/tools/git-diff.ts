/** The git_diff tool. A repository's own config can make `git diff` write and run programs; every such way is shut. */
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { DEFAULT_MAX_BYTES, defineTool } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { messageOf } from "../../errors.ts";
import { clip } from "../../text/printable.ts";

const DIFF = ["diff", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=dirty", "--submodule=short"];

export const gitDiffTool = defineTool({
  name: "git_diff",
  label: "git diff",
  description: "Show uncommitted changes, and list new files.",
  parameters: Type.Object({
    staged: Type.Optional(Type.Boolean({ description: "Only staged changes" })),
    ref: Type.Optional(Type.String({ description: "Compare against this commit or branch" })),
    path: Type.Optional(Type.String({ description: "Only this file or folder" })),
  }),
  annotations: { readOnlyHint: true },

  async execute(_id, { staged, ref, path }, signal, _onUpdate, { cwd }) {
    if (ref?.startsWith("-")) throw new Error("`ref` must be a commit or a branch, not an option.");
    const git = await inertGit(cwd, signal);
    // Before the first commit there is no HEAD, and everything is compared with the empty tree.
    const head = await git("rev-parse", "--verify", "HEAD").catch(() => git("hash-object", "-t", "tree", "--stdin"));
    const only = ["--", path || "."];
    const diff = await git(...DIFF, ...(staged ? ["--cached"] : []), ref || head.trim(), ...only);
    const added = staged ? "" : await git("ls-files", "--others", "--exclude-standard", ...only);

    const parts = [added && `New files, not in the diff:\n${clip(added, 4000)}`, clip(diff, DEFAULT_MAX_BYTES)];
    if (diff.length > DEFAULT_MAX_BYTES) {
      const files = diff.match(/(?<=^diff --git .* \w\/).*/gm)?.join("\n") ?? "";
      parts.push(`[Cut. Call git_diff with \`path\` for one of these files:]\n${clip(files, 4000)}`);
    }
    return { content: [{ type: "text", text: parts.filter(Boolean).join("\n") || "No changes." }], details: undefined };
  },
});

async function inertGit(cwd: string, signal?: AbortSignal): Promise<(...args: string[]) => Promise<string>> {
  const config = [
    ["core.fsmonitor", "false"],
    ["core.quotePath", "false"],
    ["diff.autoRefreshIndex", "false"],
  ];
  const git = async (...args: string[]): Promise<string> => {
    // No protocol is allowed, or a partial clone would fetch what it lacks.
    const env: NodeJS.ProcessEnv = { ...process.env, GIT_ALLOW_PROTOCOL: "", GIT_CONFIG_COUNT: `${config.length}` };
    for (const [index, [key, value]] of config.entries()) {
      env[`GIT_CONFIG_KEY_${index}`] = key;
      env[`GIT_CONFIG_VALUE_${index}`] = value;
    }
    const running = promisify(execFile)("git", args, { cwd, env, signal, maxBuffer: 2 ** 28 });
    running.child.stdin?.end();
    try {
      return (await running).stdout;
    } catch (error) {
      throw new Error(clip((error as { stderr?: string }).stderr || messageOf(error), 500));
    }
  };
  await git("rev-parse", "--git-dir"); // outside a repository, `git diff` compares any two files
  const keys = (await git("config", "--list", "--name-only", "-z")).split("\0");
  for (const key of keys.filter((name) => name.startsWith("filter."))) config.push([key, ""]);
  return git;
}
