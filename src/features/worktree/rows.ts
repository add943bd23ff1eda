/** Waiting and applied work, in the list of runs. */

import { realPath, repositoryOf } from "../../kernel/paths.ts";
import type { Session } from "../../kernel/session/open.ts";
import type { Row, RowProvider } from "../commands/row.ts";
import { readFate } from "../records/store.ts";
import { changeWork, diffOf } from "./commands.ts";
import { listLandings } from "./landing/store.ts";
import { idleWorktrees, idOf, isInUse, type Worktree } from "./store.ts";

declare module "../commands/row.ts" {
  interface Row {
    worktree?: Worktree;
    /** If work of this run has landed and can be undone: its worktree as it was then. */
    landed?: Worktree;
  }
}

const MAX_EARLIER_LANDINGS = 5;

export const workRows: RowProvider = {
  extend: withWork,
  actions: [
    {
      key: "d",
      label: "diff",
      appliesTo: ({ id, worktree, landed, view }, { log }) => worktree || landed || view?.changed || log.liveDiff(id),
      perform: async ({ id, worktree }, { session, showDiff }) =>
        void showDiff(await diffOf(worktree ? idOf(worktree) : id, session)),
    },
    {
      key: "a",
      label: "apply",
      appliesTo: ({ worktree }) => worktree && stateOfWork(worktree) === "work waiting",
      perform: async ({ worktree }, { session }) =>
        worktree && (await changeWork(session, "apply", idOf(worktree))).text,
    },
    {
      key: "u",
      label: "undo",
      appliesTo: ({ landed }) => landed,
      perform: async ({ id }, { session }) => (await changeWork(session, "undo", id)).text,
    },
    {
      key: "x",
      label: "discard",
      appliesTo: ({ worktree }) => worktree,
      async perform({ worktree }, { ask, session }) {
        if (!worktree || !/^y(es)?$/i.test((await ask("Discard this work for good? Type y:")) ?? "")) return "Kept.";
        await changeWork(session, "discard", idOf(worktree));
        return "Discarded.";
      },
    },
  ],
};

function withWork(rows: Row[], { ctx: { cwd } }: Session): Row[] {
  const waiting = idleWorktrees(cwd);
  const landings = listLandings(repositoryOf(realPath(cwd)), "landed")
    .map(({ worktree }) => worktree)
    .reverse();
  const landedBy = (id: string): Worktree | undefined => landings.find((one) => (one.run ?? idOf(one)) === id);
  // A run and its follow-ups share a worktree, which is shown with the latest.
  const ownerOf = (worktree: Worktree): Row | undefined =>
    rows.find(({ id, view }) => id === idOf(worktree) || view?.worktrees?.[0] === idOf(worktree));
  const workOf = ({ id, view }: Row): string | undefined => {
    if (!view?.worktrees) return undefined;
    const present = waiting.find((one) => view.worktrees?.includes(idOf(one)));
    if (present) return stateOfWork(present);
    return view.worktrees.some(isInUse) ? "work goes on" : (readFate(id) ?? (landedBy(id) && "applied"));
  };
  const rowOf = (id: string, { role = "worktree", task, path }: Worktree): Row => ({ id, role, task: task ?? path });

  const ofRuns = rows.map((row) => ({
    ...row,
    work: workOf(row),
    worktree: waiting.find((one) => ownerOf(one) === row),
    landed: landedBy(row.id),
  }));
  const ofWork = waiting
    .filter((one) => !ofRuns.some(({ worktree }) => worktree === one))
    .map((worktree) => ({
      ...rowOf(idOf(worktree), worktree),
      work: stateOfWork(worktree),
      worktree,
      landed: landings.find(({ path }) => path === worktree.path),
    }));
  const ofLandings = [...new Map(landings.map((one) => [one.run ?? idOf(one), one]))]
    .filter(
      ([id, { path }]) => !rows.some((row) => row.id === id) && !ofWork.some(({ worktree }) => worktree.path === path),
    )
    .slice(0, MAX_EARLIER_LANDINGS)
    .map(([id, landed]) => ({ ...rowOf(id, landed), work: "applied", landed }));
  const withHint = (row: Row): Row =>
    row.worktree && stateOfWork(row.worktree) === "work waiting"
      ? { ...row, hint: `Work is waiting: /subagents apply ${idOf(row.worktree)}` }
      : row;
  return [...ofRuns, ...ofWork, ...ofLandings].map(withHint);
}

function stateOfWork({ isApplied, isUnready }: Worktree): "applied" | "no work" | "work waiting" {
  return isUnready ? "no work" : isApplied ? "applied" : "work waiting";
}
