/** Takes back what a run changed in the user's own files. The user's edits since then stay. */

import { listOf } from "../../../kernel/text/printable.ts";
import { isFolder } from "../../changes/content.ts";
import { saveFate } from "../../records/store.ts";
import { changesInPlace } from "../run-work.ts";
import { commitLanding } from "./journal.ts";
import { withLandingLock } from "./lock.ts";
import { type LandingPlan, planUndo } from "./plan.ts";
import { describePlan, type LandingReport } from "./report.ts";
import { folderOf, type LandingRecord, readLanding } from "./store.ts";
import { settleUndone } from "./undo.ts";

/** Each step of a chain has a record of its own, and they are undone from the last to the first. */
export async function undoInPlace(run: string): Promise<LandingReport> {
  const records = changesInPlace(run).reverse();
  const total: LandingPlan = { changes: [], conflicts: [], skipped: new Map() };
  const notes: string[] = [];
  for (const { id, worktree } of records) {
    await withLandingLock(worktree.repository, async (recovered) => {
      // Another Pi may have undone it during the wait.
      const record = changesInPlace(run).find((one) => one.id === id);
      notes.push(...recovered, ...(record ? await undoOne(record, total) : []));
    });
  }
  const restored = total.changes.filter(({ before, after }) => !isFolder(before) && !isFolder(after));
  const files = listOf([...new Set(restored.map(({ path }) => path))], 8) || "no file";
  const ranCommands = records.some(({ inPlace }) => inPlace?.ranCommands);
  const lines = [
    `Undone: ${files}.`,
    ...describePlan(total, "Not undone"),
    ...(ranCommands
      ? ["Other effects of its commands, such as commits and changes to ignored files, are not undone."]
      : []),
    ...notes,
  ];
  const isClean = total.conflicts.length + total.skipped.size === 0;
  saveFate(run, isClean ? "undone" : "partly undone");
  return { text: lines.join("\n"), news: `took back the changes of run ${run}: ${files}`, isClean };
}

/** Adds its plan to `total`, and returns any notes. */
async function undoOne(record: LandingRecord, total: LandingPlan): Promise<string[]> {
  const { id, worktree, changes, moves, inPlace } = readLanding(record);
  const plan = await planUndo(worktree.repository, changes, moves);
  const hasConflicts = plan.conflicts.length > 0;
  const undo = { undoes: id, worktree, inPlace, changes: plan.changes, work: [], hasConflicts };
  const warnings = await commitLanding(undo, Buffer.alloc(0), settleUndone);
  total.changes.push(...plan.changes);
  total.conflicts.push(...plan.conflicts);
  total.skipped = new Map([...total.skipped, ...plan.skipped, ...Object.entries(inPlace?.unrecorded ?? {})]);
  if (!hasConflicts && plan.skipped.size === 0) return warnings;
  return [...warnings, `Copies of your files from before the run are in ${folderOf({ id, state: "closed" })}`];
}
