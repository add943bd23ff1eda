/** `check:`. When the child says that it is done, the role's command must succeed. */
import { createLocalBashOperations } from "@earendil-works/pi-coding-agent";
import { CHECK_ENTRY, type CheckReport } from "../../core/protocol.ts";
import { whyCommandFails } from "../../isolation/command.ts";
import type { AnswerCheck } from "../child.ts";

const TRIES = 3;

export const checkCommand: AnswerCheck = async (_answer, child, ctx, pi) => {
  const { check } = child.role;
  if (!check || child.error) return undefined;
  const report = (state: CheckReport["state"]): void => pi.appendEntry(CHECK_ENTRY, { command: check, state });
  report("running");
  const failure = await whyCommandFails(
    child.shell ?? createLocalBashOperations({ shellPath: pi.getSettings().shellPath }),
    check,
    ctx.cwd,
    ctx.signal,
  );
  report(failure ? "failed" : "passed");
  if (!failure) return undefined;
  return {
    feedback: `The work is not done: ${failure}\nUse your tools to fix the cause, and do not change the check itself. Then answer again.`,
    tries: TRIES,
    error: {
      code: "CHECK_FAILED",
      message: `its work failed the check ${TRIES + 1} times. Narrow the task, or use a stronger model. ${failure}`,
    },
  };
};
