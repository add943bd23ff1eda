/** Runs a role's `check`. In a worktree it must test the worktree's code, and what it builds there is not the child's work. */
import type { BashOperations } from "@earendil-works/pi-coding-agent";
import type { CheckReport, WorktreeFacts } from "../core/protocol.ts";
import { replaceFolder } from "../text/file-names.ts";
import { whyCommandFails } from "./command.ts";
import { findEditableInstall, withWorktreePaths } from "./worktree/environment.ts";
import { listUnpatchable } from "./worktree/leftovers.ts";
import { storePlace } from "./worktree/snapshots.ts";

export async function runCheck(
  shell: BashOperations,
  check: string,
  cwd: string,
  worktree: WorktreeFacts | undefined,
  signal?: AbortSignal,
): Promise<Pick<CheckReport, "made" | "doubt"> & { failure?: string }> {
  if (!worktree) return { failure: await whyCommandFails(shell, check, cwd, signal) };
  const place = await storePlace(worktree);
  const before = new Set(await listUnpatchable(worktree, place));
  const moved: BashOperations = {
    exec: (command, ...rest) => shell.exec(withWorktreePaths(command, worktree), ...rest),
  };
  const failure = await whyCommandFails(moved, replaceFolder(check, [worktree.repository, worktree.path]), cwd, signal);
  const made = (await listUnpatchable(worktree, place)).filter((name) => !before.has(name));
  const install = failure ? undefined : await findEditableInstall(shell, cwd, worktree);
  return { failure, made, doubt: install && `${install} makes Python import the user's own code, not the worktree's` };
}
