/** What the panel's keys do with the selected row. */
import { existsSync, readFileSync, rmSync } from "node:fs";
import { copyToClipboard } from "@earendil-works/pi-coding-agent";
import type { KeyId } from "@earendil-works/pi-tui";
import { isLocked, lazy } from "../core/concurrency.ts";
import type { Line } from "../core/run-view.ts";
import { conversationsOf } from "../store/conversations.ts";
import { answerFile } from "../store/runs.ts";
import { idOf } from "../store/worktrees.ts";
import { printable } from "../text/printable.ts";
import type { CommandContext } from "./context.ts";
import { changeWork, diffOf } from "./landing.ts";
import { type Row, stateOfWork } from "./panel-rows.ts";
import { whatWasSent } from "./sent.ts";
import { followUp, startForUser } from "./sub.ts";

const transcriptPane = lazy(() => import("./pane/transcript.ts"));
const takingOver = lazy(() => import("./pane/take-over.ts"));

export interface PanelServices {
  context: CommandContext;
  select(id: string): void;
  /** Reads a line below the list. Undefined if the user cancels. */
  ask(question: string): Promise<string | undefined>;
  showDiff(diff: string): void;
  showLines(lines: Line[]): void;
}

export interface PanelAction {
  key: KeyId;
  label: string;
  appliesTo(row: Row, context: CommandContext): unknown;
  /** Returns what to tell the user, if anything. */
  perform(row: Row, panel: PanelServices): Promise<string | undefined>;
}

export const PANEL_ACTIONS: PanelAction[] = [
  {
    key: "m",
    label: "message",
    appliesTo: ({ run }) => run,
    async perform({ run }, { ask }) {
      const text = await ask("A message for the child:");
      return (
        text && (run?.send(text, "user") ? "Sent: it gets this before its next turn." : "Not sent: the run has ended.")
      );
    },
  },
  {
    key: "m",
    label: "answer",
    appliesTo: ({ view }) => view?.error?.code === "QUESTION",
    perform: (row, panel) => askAndFollowUp(`${row.role} asks: ${row.view?.error?.message}`, row, panel),
  },
  {
    key: "m",
    label: "follow up",
    appliesTo: ({ view }) => view?.endedAt && view.error?.code !== "QUESTION",
    perform: (row, panel) => askAndFollowUp(`A follow-up for ${row.role}:`, row, panel),
  },
  {
    key: "b",
    label: "background",
    appliesTo: ({ run }) => run?.origin === "tool",
    perform: async ({ run }) => void run?.detach(),
  },
  {
    key: "t",
    label: "try again",
    appliesTo: ({ id, view }, { runs }) => runs.ended(id)?.failedCall && view?.error?.code !== "QUESTION",
    async perform({ id }, { context, select }) {
      const call = context.runs.ended(id)?.failedCall;
      context.setups.load();
      if (call) select(startForUser({ ...call, takeOver: undefined }, context).id);
      return undefined;
    },
  },
  {
    key: "c",
    label: "copy",
    appliesTo: ({ view }) => view?.endedAt,
    async perform({ id }, { context }) {
      const file = answerFile(id);
      const answer = context.runs.ended(id)?.answer ?? (existsSync(file) && readFileSync(file, "utf8"));
      if (!answer) return "This run has no answer to copy.";
      await copyToClipboard(printable(answer));
      return "Copied.";
    },
  },
  {
    key: "p",
    label: "pane",
    appliesTo: ({ run }) => run && !run.call.takeOver,
    perform: async ({ run }, { context }) =>
      void (run && (await (await transcriptPane()).showInPane(run, context, true))),
  },
  {
    key: "o",
    label: "take over",
    appliesTo: ({ view, run }) => view && !run?.call.takeOver,
    perform: async ({ id }, { context }) => void (await (await takingOver()).takeOver(id, context)),
  },
  {
    key: "s",
    label: "stop",
    appliesTo: ({ run }) => run,
    perform: async ({ run }) => void run?.stop(),
  },
  {
    key: "d",
    label: "diff",
    appliesTo: ({ worktree, landed, view, run }) => worktree || landed || view?.changed || run?.isWriting,
    perform: async ({ id, worktree }, { context, showDiff }) =>
      void showDiff(await diffOf(worktree ? idOf(worktree) : id, context)),
  },
  {
    key: "i",
    label: "what it was sent",
    appliesTo: ({ view }) => view,
    async perform({ id, role, run, step }, { context, showLines }) {
      const lines = whatWasSent(
        run?.call.options?.resume ?? id,
        conversationsOf(context.host.session, role),
        step?.key,
      );
      if (lines.length === 0) return "It has no conversation yet, or that is no longer kept.";
      showLines(lines);
      return undefined;
    },
  },
  {
    key: "a",
    label: "apply",
    appliesTo: ({ worktree }) => worktree && stateOfWork(worktree) === "work waiting",
    perform: async ({ worktree }, { context }) => worktree && (await changeWork(context, "apply", idOf(worktree))).text,
  },
  {
    key: "u",
    label: "undo",
    appliesTo: ({ landed }) => landed,
    perform: async ({ id }, { context }) => (await changeWork(context, "undo", id)).text,
  },
  {
    key: "x",
    label: "discard",
    appliesTo: ({ worktree }) => worktree,
    async perform({ worktree }, { ask, context }) {
      if (!worktree || !/^y(es)?$/i.test((await ask("Discard this work for good? Type y:")) ?? "")) return "Kept.";
      await changeWork(context, "discard", idOf(worktree));
      return "Discarded.";
    },
  },
  {
    key: "r",
    label: "reset",
    appliesTo: ({ role }, { host }) => conversationsOf(host.session, role).length > 0,
    async perform({ role }, { context }) {
      const files = conversationsOf(context.host.session, role);
      if (files.some(isLocked)) return `${role} is running. Stop it first.`;
      for (const file of files) rmSync(file, { force: true });
      return `${role} starts afresh.`;
    },
  },
];

async function askAndFollowUp(
  question: string,
  { id }: Row,
  { ask, context, select }: PanelServices,
): Promise<undefined> {
  const text = await ask(question);
  if (text) select(followUp(id, text, context).id);
}
