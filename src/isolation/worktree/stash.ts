/** All worktrees share one stash, so a child's `git stash pop` can take an entry of the user's. */
import { mutex } from "../../core/concurrency.ts";
import type { Worktree } from "../../store/worktrees.ts";
import { clip } from "../../text/printable.ts";
import { git, gitList } from "../git.ts";

export function stashOf(repository: string): Promise<string[]> {
  return gitList(repository, ["stash", "list", "-z", "--format=%H %gs"]);
}

/** Puts back the entries that went missing during a run. Returns notes for the reply. */
export async function restoreStash({ repository, stash: before }: Worktree): Promise<string[]> {
  if (!before) return [];
  return mutex(`stash ${repository}`, async () => {
    const now = await stashOf(repository);
    const parse = (entry: string): [string, string] => [
      entry.slice(0, entry.indexOf(" ")),
      entry.slice(entry.indexOf(" ") + 1),
    ];
    const lost = before.filter((entry) => !now.includes(entry)).map(parse);
    for (const [commit, message] of lost.toReversed())
      await git(repository, ["stash", "store", "--message", message, commit]);
    const left = now.filter((entry) => !before.includes(entry) && entry.includes("(no branch)")).map(parse);
    return [
      ...lost.map(
        ([, message]) =>
          `[The stash entry "${clip(message, 80)}" went missing during the run, and is back in your stash. If the child popped it, its changes are in the patch too.]`,
      ),
      ...left.map(([commit]) => `[The child left work in your git stash, as ${commit.slice(0, 10)}.]`),
    ];
  });
}
