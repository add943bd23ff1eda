/** `/subagents diff`, `apply` and `discard`. */
import { existsSync, readFileSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { fail, show } from "../host/output.ts";
import { applyWorktree } from "../isolation/landing.ts";
import { workOfRun } from "../isolation/run-diff.ts";
import { inspect, removeWorktree } from "../isolation/worktree-work.ts";
import { idleWorktrees, idOf, type Worktree } from "../store/worktrees.ts";
import { oneLine } from "../text/printable.ts";

export type LandingAction = "diff" | "apply" | "discard";

/** Without a UI, `discard` cannot ask, and needs `--yes`. */
export async function land(ctx: ExtensionContext, action: LandingAction, words: string[]): Promise<void> {
  const id = words.find((word) => word !== "--yes") ?? (await pick(ctx, action));
  if (!id) return;
  if (action === "diff") return show(ctx, await diffOf(id, ctx.cwd));
  const { worktree } = workOfRun(id, ctx.cwd);
  if (!worktree) throw new Error("That run worked in your own tree, so its changes are in place already.");

  if (action === "apply") {
    const { report, isComplete } = await applyWorktree(worktree);
    return isComplete ? show(ctx, report) : fail(ctx, report);
  }
  if (!words.includes("--yes")) {
    if (!ctx.hasUI)
      throw new Error(`This deletes the work for good. To go ahead, use /subagents discard ${idOf(worktree)} --yes.`);
    if (!(await ctx.ui.confirm("Discard this work for good?", describeWork(worktree)))) return;
  }
  await removeWorktree(worktree);
  await show(ctx, `Discarded ${describeWork(worktree)}`);
}

export async function diffOf(id: string, cwd: string): Promise<string> {
  const { file, worktree } = workOfRun(id, cwd);
  const { unpatched = [] } = worktree && existsSync(worktree.path) ? await inspect(worktree) : {};
  const diff = existsSync(file) ? readFileSync(file, "utf8").trimEnd() : "No file has changed.";
  return unpatched.length > 0 ? `${diff}\n\nOnly in ${worktree?.path}: ${unpatched.join("; ")}.` : diff;
}

function describeWork(worktree: Worktree): string {
  return oneLine(
    `${idOf(worktree)} ${worktree.role ?? ""}${worktree.isApplied ? " (applied)" : ""} ${worktree.task ?? ""}`,
    100,
  );
}

async function pick(ctx: ExtensionContext, action: LandingAction): Promise<string | undefined> {
  const choices = idleWorktrees(ctx.cwd).map(describeWork);
  if (choices.length === 0) throw new Error("No work is waiting in this repository.");
  if (!ctx.hasUI) throw new Error(`Use /subagents ${action} <run>. Work is waiting in:\n${choices.join("\n")}`);
  return (await ctx.ui.select(`Which run's work to ${action === "diff" ? "show" : action}?`, choices))?.split(" ")[0];
}
