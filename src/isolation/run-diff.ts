/** Where the diff of a run is: in its worktree's patch, or kept from its work in the user's own tree. */
import { existsSync } from "node:fs";
import { diffFile } from "../store/answers.ts";
import { idleWorktrees, idOf, type Worktree } from "../store/worktrees.ts";

/** `name` is the id of a run or a worktree, or a worktree's path. Throws if there is no such work. */
export function workOfRun(name: string, cwd: string): { file: string; worktree?: Worktree } {
  const id = /([0-9a-f]{8})(\.patch)?\W*$/.exec(name)?.[1] ?? "";
  const waiting = idleWorktrees(cwd);
  const worktree = waiting.find((one) => idOf(one) === id) ?? waiting.find(({ run }) => run === id);
  if (worktree) return { file: `${worktree.path}.patch`, worktree };
  if (id && existsSync(diffFile(id))) return { file: diffFile(id) };
  throw new Error(
    `No changes are kept for that run. The runs with work waiting are: ${waiting.map(idOf).join(", ") || "none"}.`,
  );
}
