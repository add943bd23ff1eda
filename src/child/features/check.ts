/** `check:`. When the child says that it is done, the role's command must succeed. */
import type { BashOperations, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { lazy } from "../../core/concurrency.ts";
import { type ErrorData, RunError } from "../../core/errors.ts";
import { CHECK_ENTRY, type CheckReport } from "../../core/protocol.ts";
import { runGuarded } from "../../isolation/guarded-command.ts";
import { hasLookedAndAnswered, whatHasChanged } from "../assist/reminders.ts";
import type { AnswerCheck, Child } from "../child.ts";
import { shellOf } from "./replaced-tools.ts";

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
  const { role, worktree, parent, checkDirectory: cwd = ctx.cwd } = child;
  const { check, commandTimeout } = role;
  if (!check) return undefined;
  const report = (facts: CheckReport): void => pi.appendEntry(CHECK_ENTRY, facts);
  report({ command: check, state: "running" });
  const shell = child.shell ?? shellOf(pi, ctx, child);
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
  let facts: Pick<CheckReport, "made" | "doubt"> = {};
  const run = async (command: string): Promise<string | undefined> => {
    const { failure, ...found } = await (await running()).runCheck(limited, command, cwd, worktree, ctx.signal);
    facts = found;
    return failure;
  };
  const checking = parent.hasGuards
    ? runGuarded(parent, check, run, ctx.signal)
    : run(check).then((failure) => ({ failure, isBlocked: false }));
  const { failure, isBlocked } = await checking.finally(() => clearInterval(timer));
  report({ command: check, state: failure ? "failed" : "passed", ...facts });
  if (isBlocked) throw new RunError("CHECK_FAILED", `its check could not run. ${failure}`);
  return failure;
}

export const checkCommand: AnswerCheck = async (answer, facts, child, ctx, pi) => {
  const failure = await whyCheckFails(pi, child, ctx);
  if (!failure) return undefined;
  const error = (what: string): ErrorData => ({ code: "CHECK_FAILED", message: `${what} ${failure}` });
  // It may have found that the code is right. More reminders would only press it into a harmful edit.
  if (hasLookedAndAnswered(answer, facts, child) && (await whatHasChanged(facts, child)) !== "files") {
    return {
      reminder: `No file has changed, and ${failure}\nIf a change to the code is right, make it now. If none is, say why.`,
      keepsEarlierText: true,
      error: error("it changed no file, and the check fails. Its answer may say why."),
    };
  }
  return {
    reminder: `The work is not done: ${failure}\nUse your tools to fix the cause, and do not change the check itself. Then answer again.`,
    tries: TRIES,
    checkFailure: failure,
    error: error(`its work failed the check ${TRIES + 1} times. Narrow the task, or use a stronger model.`),
  };
};
