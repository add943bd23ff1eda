/** Background runs that ended with their Pi, when that was killed. */
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { lazy } from "../core/concurrency.ts";
import { formatError } from "../core/errors.ts";
import { ANSWER_MESSAGE, type Details, STARTED } from "../core/run-view.ts";

const records = lazy(() => import("../store/worktrees.ts"));
const work = lazy(() => import("../isolation/worktree/close.ts"));

/** Tells a resumed parent of each background run whose answer can no longer come. */
export async function reportLostRuns(pi: ExtensionAPI, ctx: ExtensionContext): Promise<void> {
  const unanswered = new Map<string, Details>();
  for (const entry of ctx.sessionManager.getBranch()) {
    const result = entry.type === "message" && entry.message.role === "toolResult" ? entry.message : undefined;
    const message = entry.type === "custom_message" && entry.customType === ANSWER_MESSAGE ? entry : result;
    if (!message || (result && !result.toolName.startsWith("subagent"))) continue;
    const text = contentText(message.content);
    const details = message.details as Details | undefined;
    if (details?.run && text.startsWith(STARTED)) unanswered.set(details.run, details);
    for (const [, run = ""] of text.matchAll(/^\[\S+, run (\w+)\]$/gm)) unanswered.delete(run);
  }

  for (const details of unanswered.values()) {
    const { run, role } = details;
    const error = {
      code: "ABORTED",
      message: "Pi ended while it ran, so no answer will come. Any files that it changed stay as they are.",
    } as const;
    const lines = [`[${role}, run ${run}]`, formatError(error, role)];
    const { idleWorktrees, idOf } = await records();
    const worktrees: string[] = [];
    for (const worktree of idleWorktrees().filter((one) => one.run === run)) {
      const { notes, isKept } = await (await work()).closeWorktree(worktree);
      lines.push(...notes);
      if (isKept) worktrees.push(idOf(worktree));
    }
    const message = {
      customType: ANSWER_MESSAGE,
      content: lines.join("\n"),
      display: true,
      details: { ...details, error, worktrees },
    };
    pi.sendMessage(message, { triggerTurn: false });
  }
}
