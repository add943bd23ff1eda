/** The git_diff tool. A repository's own config can make `git diff` write and run programs; all of that is switched off. */
import { DEFAULT_MAX_BYTES, defineTool } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { git as runGit } from "../../isolation/git.ts";
import { clip } from "../../text/printable.ts";
import type { CreateTool } from "../child.ts";

const DIFF = ["diff", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=dirty", "--submodule=short"];

const gitDiff = defineTool({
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
    const diff = await git(...DIFF, ...(staged ? ["--cached"] : []), ref || head, ...only);
    const added = staged ? "" : await git("ls-files", "--others", "--exclude-standard", ...only);

    const parts = [added && `New files, not in the diff:\n${clip(added, 4000)}`, clip(diff, DEFAULT_MAX_BYTES)];
    if (diff.length > DEFAULT_MAX_BYTES) {
      const files = diff.match(/(?<=^diff --git .* \w\/).*/gm)?.join("\n") ?? "";
      parts.push(`[Cut. Call git_diff with \`path\` for one of these files:]\n${clip(files, 4000)}`);
    }
    return {
      content: [{ type: "text", text: parts.filter(Boolean).join("\n\n") || "No changes." }],
      details: undefined,
    };
  },
});

export const createTool: CreateTool = () => gitDiff;

/** A git that runs none of the repository's filters. */
async function inertGit(cwd: string, signal?: AbortSignal): Promise<(...args: string[]) => Promise<string>> {
  // No protocol is allowed, or a partial clone would fetch what it lacks.
  const options = { signal, env: { GIT_ALLOW_PROTOCOL: "" } };
  await runGit(cwd, ["rev-parse", "--git-dir"], options); // outside a repository, `git diff` compares any two files
  const keys = (await runGit(cwd, ["config", "--list", "--name-only", "-z"], options)).split("\0");
  const config = Object.fromEntries(keys.filter((key) => key.startsWith("filter.")).map((key) => [key, ""]));
  return (...args) => runGit(cwd, args, { ...options, config });
}
