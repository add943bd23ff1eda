/** `check:`. When the child says that it is done, the role's command must succeed. */
import type { BashOperations, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { lazy } from "../../core/concurrency.ts";
import { CHECK_ENTRY, type CheckReport } from "../../core/protocol.ts";
import type { AnswerCheck, Child } from "../child.ts";
import { localShell } from "../shell.ts";

/** The user sees this much of a running check's output, this often. */
const LIVE_BYTES = 400;
const LIVE_EVERY_MS = 1000;
const TRIES = 3;

const running = lazy(() => import("../../isolation/check.ts"));

/** Undefined if the role has no check, or it passes. */
export async function whyCheckFails(
  pi: ExtensionAPI,
  child: Child,
  ctx: ExtensionContext,
): Promise<string | undefined> {
  const { role, worktree, checkDirectory: cwd = ctx.cwd } = child;
  const { check, commandTimeout } = role;
  if (!check) return undefined;
  const report = (facts: CheckReport): void => pi.appendEntry(CHECK_ENTRY, facts);
  report({ command: check, state: "running" });
  const shell = child.shell ?? localShell(pi.getSettings().shellPath);
  let [end, shown] = [Buffer.alloc(0), Buffer.alloc(0)];
  const limited: BashOperations = {
    exec(command, folder, options) {
      const onData = (data: Buffer): void => {
        end = Buffer.concat([end, data]).subarray(-LIVE_BYTES);
        options.onData(data);
      };
      return shell.exec(command, folder, { ...options, onData, timeout: commandTimeout || undefined });
    },
  };
  const timer = setInterval(() => {
    if (!end.equals(shown)) report({ command: check, state: "running", output: end.toString() });
    shown = end;
  }, LIVE_EVERY_MS);
  const { failure, ...facts } = await (await running())
    .runCheck(limited, check, cwd, worktree, ctx.signal)
    .finally(() => clearInterval(timer));
  report({ command: check, state: failure ? "failed" : "passed", ...facts });
  return failure;
}

export const checkCommand: AnswerCheck = async (_answer, _facts, child, ctx, pi) => {
  const failure = await whyCheckFails(pi, child, ctx);
  if (!failure) return undefined;
  return {
    reminder: `The work is not done: ${failure}\nUse your tools to fix the cause, and do not change the check itself. Then answer again.`,
    tries: TRIES,
    checkFailure: failure,
    error: {
      code: "CHECK_FAILED",
      message: `its work failed the check ${TRIES + 1} times. Narrow the task, or use a stronger model. ${failure}`,
    },
  };
};
