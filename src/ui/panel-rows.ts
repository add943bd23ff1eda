/** What the panel lists: runs, work that waits in a worktree, and persistent conversations. */
import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import { realPath, repositoryOf } from "../core/paths.ts";
import type { RunView, StepView } from "../core/run-view.ts";
import { listRoles } from "../roles/find.ts";
import type { Run } from "../run/run.ts";
import type { Runs } from "../run/runs.ts";
import type { Setups } from "../run/scope.ts";
import { conversationsOf } from "../store/conversations.ts";
import { listLandings } from "../store/landings.ts";
import { readFate, readRecords } from "../store/runs.ts";
import { idleWorktrees, idOf, isInUse, type Worktree } from "../store/worktrees.ts";
import { oneLine } from "../text/printable.ts";
import { runRow, stepRow } from "./format.ts";

export interface Row {
  id: string;
  role: string;
  view?: RunView;
  /** Set while the run is going. */
  run?: Run;
  worktree?: Worktree;
  /** If work of this run has landed and can be undone: its worktree as it was then. */
  landed?: Worktree;
  /** Set for the row of a chain's step, which is otherwise like the chain's. */
  step?: StepView;
  /** What has become of the run's work. */
  work?: string;
}

const MAX_EARLIER_LANDINGS = 5;

/** Returns a function that gives the rows as they are now, the newest run first. */
export function rowSource(ctx: ExtensionContext, runs: Runs, setups: Setups): () => Row[] {
  const recorded = readRecords(ctx.cwd).filter(({ run }) => !runs.viewOf(run));
  const repository = repositoryOf(realPath(ctx.cwd));
  return () => {
    const waiting = idleWorktrees(ctx.cwd);
    const landings = listLandings(repository, "landed")
      .map(({ worktree }) => worktree)
      .reverse();
    const landedBy = (id: string): Worktree | undefined => landings.find((one) => (one.run ?? idOf(one)) === id);
    const views = [...recorded, ...runs.views].reverse();
    // A run and its follow-ups share a worktree, which is shown with the latest.
    const ownerOf = (worktree: Worktree): RunView | undefined =>
      views.find(({ run, worktrees }) => run === idOf(worktree) || worktrees?.[0] === idOf(worktree));
    const workOf = (view: RunView): string | undefined => {
      if (!view.worktrees) return undefined;
      const present = waiting.find((one) => view.worktrees?.includes(idOf(one)));
      if (present) return stateOfWork(present);
      const isInUseAgain = view.worktrees.some(isInUse);
      return isInUseAgain ? "work goes on" : (readFate(view.run) ?? (landedBy(view.run) && "applied"));
    };
    const runRows = views.map((view) => ({
      work: workOf(view),
      id: view.run,
      role: view.role,
      view,
      run: runs.running.find(({ id }) => id === view.run),
      worktree: waiting.find((one) => ownerOf(one) === view),
      landed: landedBy(view.run),
    }));
    const workRows = waiting
      .filter((one) => !runRows.some(({ worktree }) => worktree === one))
      .map((worktree) => ({
        id: idOf(worktree),
        role: worktree.role ?? "worktree",
        worktree,
        landed: landings.find(({ path }) => path === worktree.path),
      }));
    const landedRows = [...new Map(landings.map((one) => [one.run ?? idOf(one), one]))]
      .filter(
        ([id, { path }]) =>
          !views.some(({ run }) => run === id) && !workRows.some(({ worktree }) => worktree.path === path),
      )
      .slice(0, MAX_EARLIER_LANDINGS)
      .map(([id, landed]) => ({ id, role: landed.role ?? "worktree", landed }));
    const conversationRows = listRoles(setups.current.catalog, "user")
      .filter(({ name, session }) => session === "persistent" && conversationsOf(ctx.sessionManager, name).length > 0)
      .map(({ name }) => ({ id: `role ${name}`, role: name }));
    const withSteps = runRows.flatMap((row) => [row, ...(row.view.steps ?? []).map((step) => ({ ...row, step }))]);
    return [...withSteps, ...workRows, ...landedRows, ...conversationRows];
  };
}

/** Whether each word is in the row's role, state, model, task or id. */
export function matchesFilter({ id, role, view, worktree, work }: Row, filter: string): boolean {
  const state = [view?.state, work, view?.error && "failed", worktree && stateOfWork(worktree)];
  const text = [id, role, ...state, view?.model, view?.lines[0]?.text ?? worktree?.task].join(" ").toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

export function stateOfWork({ isApplied, isUnready }: Worktree): "applied" | "no work" | "work waiting" {
  return isUnready ? "no work" : isApplied ? "applied" : "work waiting";
}

export function keyOf({ id, step }: Row): string {
  return step ? `${id} ${step.key}` : id;
}

export function rowText(row: Row, theme: Theme, width: number, among: RunView[] = []): string {
  const { id, role, view, step, worktree: present, landed } = row;
  if (step) return `  ${stepRow(step, theme)}`;
  if (view) return runRow(view, theme, { width, among, work: row.work });
  const worktree = present ?? landed;
  const work = present ? theme.fg("warning", stateOfWork(present)) : landed && theme.fg("success", "applied");
  const name = theme.bold(oneLine(role, 64));
  if (worktree)
    return `± ${name} ${work} ${theme.fg("dim", oneLine(`· ${id} · ${worktree.task ?? worktree.path}`, 300))}`;
  return `↻ ${name} ${theme.fg("dim", "persistent conversation")}`;
}
