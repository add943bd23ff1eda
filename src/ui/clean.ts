/** `/subagents clean`. */
import { pruneAnswers } from "../run/answers.ts";
import { pruneConversations } from "../run/conversations.ts";
import type { Parent } from "../run/parent.ts";
import { pruneRecords } from "../run/records.ts";

export async function clean({ ctx, settings }: Parent): Promise<string> {
  const removed = {
    "old records": pruneRecords(ctx.cwd, settings.keepRunsDays),
    "old answers": pruneAnswers(),
    "orphaned sessions": pruneConversations(ctx),
  };
  return `Removed: ${Object.entries(removed)
    .map(([what, count]) => `${what} ${count}`)
    .join(", ")}.`;
}
