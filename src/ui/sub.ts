/** `/sub <role> <task>`: the user runs a role, with no parent turn. */

import { listRoles } from "../roles/find.ts";
import { fittedReply } from "../run/answers.ts";
import { answerMessage } from "../run/message.ts";
import type { Parent } from "../run/parent.ts";
import { oneLine } from "../text/printable.ts";
import { fail, show } from "./output.ts";

export async function sub(parent: Parent, args: string): Promise<void> {
  const { pi, ctx } = parent;
  const [, agent, task] = /^\s*(\S+)\s+(\S.*)$/s.exec(args) ?? [];
  if (!agent || !task) {
    const names = listRoles(parent.catalog, "user").map(({ name }) => name);
    return fail(ctx, `Use /sub <role> <task>. The roles are: ${oneLine(names.join(", "), 1000) || "none"}.`);
  }
  const run = parent.start({ agent, task, origin: "user" });
  const delivered = run.outcome.then((outcome) => {
    const heading = `[The user asked ${run.role}: ${oneLine(task, 200)}]`;
    pi.sendMessage(answerMessage(heading, outcome, parent.cap(1)), { triggerTurn: false });
    return outcome;
  });
  if (ctx.hasUI) return;
  const outcome = await delivered;
  const whole = fittedReply(outcome, Number.POSITIVE_INFINITY);
  if (outcome.error) fail(ctx, whole);
  else await show(ctx, whole);
}
