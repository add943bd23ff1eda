/** What the panel lists: runs, work that waits in a worktree, and persistent conversations. */
import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import type { RunView } from "../core/run-view.ts";
import { listRoles } from "../roles/find.ts";
import type { Run } from "../run/run.ts";
import type { Runs } from "../run/runs.ts";
import type { Setups } from "../run/scope.ts";
import { conversationsOf } from "../store/conversations.ts";
import { readRecords } from "../store/records.ts";
import { idleWorktrees, idOf, type Worktree } from "../store/worktrees.ts";
import { oneLine } from "../text/printable.ts";
import { runRow } from "./format.ts";

export interface Row {
  id: string;
  role: string;
  view?: RunView;
  /** Set while the run is going. */
  run?: Run;
  worktree?: Worktree;
}

/** Returns a function that gives the rows as they are now, the newest run first. */
export function rowSource(ctx: ExtensionContext, runs: Runs, setups: Setups): () => Row[] {
  const recorded = readRecords(ctx.cwd).filter(({ run }) => !runs.viewOf(run));
  return () => {
    const waiting = idleWorktrees(ctx.cwd);
    const views = [...recorded, ...runs.views].reverse();
    // A run and its follow-ups share a worktree, which is shown with the latest.
    const ownerOf = (worktree: Worktree): RunView | undefined =>
      views.find(({ run, worktrees }) => run === idOf(worktree) || worktrees?.[0] === idOf(worktree));
    const runRows = views.map((view) => ({
      id: view.run,
      role: view.role,
      view,
      run: runs.running.find(({ id }) => id === view.run),
      worktree: waiting.find((one) => ownerOf(one) === view),
    }));
    const workRows = waiting
      .filter((one) => !runRows.some(({ worktree }) => worktree === one))
      .map((worktree) => ({ id: idOf(worktree), role: worktree.role ?? "worktree", worktree }));
    const conversationRows = listRoles(setups.current.catalog, "user")
      .filter(({ name, session }) => session === "persistent" && conversationsOf(ctx.sessionManager, name).length > 0)
      .map(({ name }) => ({ id: `role ${name}`, role: name }));
    return [...runRows, ...workRows, ...conversationRows];
  };
}

/** Whether each word is in the row's role, state, model, task or id. */
export function matchesFilter({ id, role, view, worktree }: Row, filter: string): boolean {
  const state = [view?.state, view?.error && "failed", worktree && "work waiting"];
  const text = [id, role, ...state, view?.model, view?.lines[0]?.text ?? worktree?.task].join(" ").toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

export function rowText({ id, role, view, worktree }: Row, theme: Theme): string {
  const work = worktree && theme.fg("warning", worktree.isApplied ? "applied" : "work waiting");
  if (view) return runRow(view, theme, work);
  const name = theme.bold(oneLine(role, 64));
  if (worktree)
    return `± ${name} ${work} ${theme.fg("dim", oneLine(`· ${id} · ${worktree.task ?? worktree.path}`, 300))}`;
  return `↻ ${name} ${theme.fg("dim", "persistent conversation")}`;
}
