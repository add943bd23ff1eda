/** What the panel's keys do with the selected row. */
import { rmSync } from "node:fs";
import type { KeyId } from "@earendil-works/pi-tui";
import { isLocked } from "../core/concurrency.ts";
import { applyWorktree } from "../isolation/landing.ts";
import { removeWorktree } from "../isolation/worktree-work.ts";
import { conversationsOf } from "../store/conversations.ts";
import type { CommandContext } from "./context.ts";
import { diffOf } from "./landing.ts";
import type { Row } from "./panel-rows.ts";

export interface PanelServices extends CommandContext {
  /** Reads a line below the list. Undefined if the user cancels. */
  ask(question: string): Promise<string | undefined>;
  showDiff(diff: string): void;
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
      return text && (run?.send(text) ? "Sent: it gets this before its next turn." : "Not sent: the run has ended.");
    },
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
    appliesTo: ({ worktree, view }) => worktree || view?.changed,
    perform: async ({ id }, { ctx, showDiff }) => void showDiff(await diffOf(id, ctx.cwd)),
  },
  {
    key: "a",
    label: "apply",
    appliesTo: ({ worktree }) => worktree && !worktree.isApplied,
    perform: async ({ worktree }) => worktree && (await applyWorktree(worktree)).report,
  },
  {
    key: "x",
    label: "discard",
    appliesTo: ({ worktree }) => worktree,
    async perform({ worktree }, { ask }) {
      if (!worktree || !/^y(es)?$/i.test((await ask("Discard this work for good? Type y:")) ?? "")) return "Kept.";
      await removeWorktree(worktree);
      return "Discarded.";
    },
  },
  {
    key: "r",
    label: "reset",
    appliesTo: ({ role }, { host }) => conversationsOf(host.session, role).length > 0,
    async perform({ role }, { host }) {
      const files = conversationsOf(host.session, role);
      if (files.some(isLocked)) return `${role} is running. Stop it first.`;
      for (const file of files) rmSync(file, { force: true });
      return `${role} starts afresh.`;
    },
  },
];
