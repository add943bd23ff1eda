/** `check:`. When the child says that it is done, the role's command must succeed. */
import { createLocalBashOperations } from "@earendil-works/pi-coding-agent";
import { lazy } from "../../core/concurrency.ts";
import { CHECK_ENTRY, type CheckReport } from "../../core/protocol.ts";
import type { AnswerCheck } from "../child.ts";

const TRIES = 3;

const running = lazy(() => import("../../isolation/check.ts"));

export const checkCommand: AnswerCheck = async (_answer, _facts, child, ctx, pi) => {
  const { role, worktree, checkDirectory: cwd = ctx.cwd } = child;
  const { check } = role;
  if (!check) return undefined;
  const report = (facts: CheckReport): void => pi.appendEntry(CHECK_ENTRY, facts);
  report({ command: check, state: "running" });
  const shell = child.shell ?? createLocalBashOperations({ shellPath: pi.getSettings().shellPath });
  const { failure, ...facts } = await (await running()).runCheck(shell, check, cwd, worktree, ctx.signal);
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
