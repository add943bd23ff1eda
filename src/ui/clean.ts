/** `/subagents clean`. */
import { pruneWorktrees } from "../isolation/worktree.ts";
import { pruneAnswers } from "../run/answers.ts";
import { pruneConversations } from "../run/conversations.ts";
import type { Parent } from "../run/parent.ts";
import { pruneRecords } from "../run/records.ts";

export async function clean({ ctx, settings }: Parent): Promise<string> {
  const worktrees = await pruneWorktrees();
  const removed = {
    "old records": pruneRecords(ctx.cwd, settings.keepRunsDays),
    "old answers": pruneAnswers(),
    "orphaned sessions": pruneConversations(ctx),
    "unchanged worktrees": worktrees.removed,
  };
  const counts = Object.entries(removed).map(([what, count]) => `${what} ${count}`);
  return [
    `Removed: ${counts.join(", ")}.`,
    ...worktrees.kept.map((path) => `Kept, since it may hold work: ${path}`),
  ].join("\n");
}
