/** `check:`. When the child says that it is done, the role's command must succeed. */
import { type BashOperations, createLocalBashOperations } from "@earendil-works/pi-coding-agent";
import { CHECK_ENTRY, type CheckReport, type WorktreeFacts } from "../../core/protocol.ts";
import { whyCommandFails } from "../../isolation/command.ts";
import { findEditableInstall, withWorktreePaths } from "../../isolation/worktree/environment.ts";
import { listUnpatchable } from "../../isolation/worktree/leftovers.ts";
import { sidePlace } from "../../isolation/worktree/side-git.ts";
import { replaceFolder } from "../../text/file-names.ts";
import type { AnswerCheck } from "../child.ts";

const TRIES = 3;

type CheckOutcome = Pick<CheckReport, "made" | "doubt"> & { failure?: string };

export const checkCommand: AnswerCheck = async (_answer, _facts, child, ctx, pi) => {
  const { role, worktree, checkDirectory: cwd = ctx.cwd } = child;
  const { check } = role;
  if (!check) return undefined;
  const report = (facts: CheckReport): void => pi.appendEntry(CHECK_ENTRY, facts);
  report({ command: check, state: "running" });
  const shell = child.shell ?? createLocalBashOperations({ shellPath: pi.getSettings().shellPath });
  const { failure, ...facts }: CheckOutcome = worktree
    ? await checkInWorktree(shell, check, cwd, worktree, ctx.signal)
    : { failure: await whyCommandFails(shell, check, cwd, ctx.signal) };
  report({ command: check, state: failure ? "failed" : "passed", ...facts });
  if (!failure) return undefined;
  return {
    reminder: `The work is not done: ${failure}\nUse your tools to fix the cause, and do not change the check itself. Then answer again.`,
    tries: TRIES,
    error: {
      code: "CHECK_FAILED",
      message: `its work failed the check ${TRIES + 1} times. Narrow the task, or use a stronger model. ${failure}`,
    },
  };
};

/** The check must test the worktree's code, and what it builds there is not the child's work. */
async function checkInWorktree(
  shell: BashOperations,
  check: string,
  cwd: string,
  worktree: WorktreeFacts,
  signal?: AbortSignal,
): Promise<CheckOutcome> {
  const place = await sidePlace(worktree);
  const before = new Set(await listUnpatchable(worktree, place));
  const moved: BashOperations = {
    exec: (command, ...rest) => shell.exec(withWorktreePaths(command, worktree), ...rest),
  };
  const failure = await whyCommandFails(moved, replaceFolder(check, worktree.repository, worktree.path), cwd, signal);
  const made = (await listUnpatchable(worktree, place)).filter((name) => !before.has(name));
  const install = failure ? undefined : await findEditableInstall(shell, cwd, worktree);
  return { failure, made, doubt: install && `${install} makes Python import the user's own code, not the worktree's` };
}
