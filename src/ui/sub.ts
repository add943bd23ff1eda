/** `/sub <role> <task>`: the user runs a role, with no parent turn. */
import { listRoles } from "../roles/find.ts";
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
  const outcome = await parent.start({ agent, task, origin: "user" }).outcome;
  const content = parent.reply(outcome, parent.cap(1));
  pi.sendMessage({ customType: "subagent", content, display: true }, { triggerTurn: false });
  if (ctx.hasUI) return;
  const whole = parent.reply(outcome, Number.POSITIVE_INFINITY);
  if (outcome.error) fail(ctx, whole);
  else await show(ctx, whole);
}
