/** The way of one call: role → model → plan → queue → child → verdict. The tool, /sub and the code API all start here. */
import { Failure } from "../errors.ts";
import { modelName } from "../models/names.ts";
import { candidates, resolveModel } from "../models/resolve.ts";
import { findRole } from "../roles/find.ts";
import type { Role } from "../roles/role.ts";
import { oneLine } from "../text/printable.ts";
import { attempt } from "./attempt.ts";
import type { Parent } from "./parent.ts";
import { prepare } from "./prepare.ts";
import type { Call, Run } from "./run.ts";
import { bootChild } from "./spawn.ts";
import { checkTask } from "./task.ts";

/** Returns the answer, or throws a `Failure`. */
export async function perform(parent: Parent, { agent, task, origin }: Call, run: Run): Promise<string> {
  checkTask(agent, task);
  const role = findRole(parent.catalog, agent, origin === "user" ? "user" : "program");
  if (parent.settings.blocker) throw new Failure("ROLE_INVALID", parent.settings.blocker);
  return tryModels(parent, role, task, parent.ctx.cwd, run);
}

/** The next model in the role's list is tried only if the one before was not to be had, and has done no work. */
async function tryModels(parent: Parent, role: Role, task: string, cwd: string, run: Run): Promise<string> {
  const names = candidates(role, parent.settings);
  const skipped: string[] = [];
  for (;;) {
    const name = names[skipped.length] ?? "inherit";
    const { turns } = run.progress;
    let resolved = false;
    try {
      run.update({ model: oneLine(name, 200) });
      const choice = await resolveModel(name, role, parent.settings, parent.ctx);
      resolved = true;
      run.update({ model: modelName(choice.model) });
      const answer = await attempt({ parent, role, task, cwd, run, ...choice });
      if (skipped.length > 0) run.notes.push(`[Answered by ${run.model}, in place of ${skipped.join(", ")}.]`);
      return answer;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const missing = !resolved || error.code === "MODEL_NOT_FOUND" || error.code === "SERVER_UNREACHABLE";
      const worked = run.progress.turns > turns || (resolved && run.progress.written !== "");
      if (!missing || worked || skipped.length + 1 === names.length) {
        if (skipped.length > 0) run.notes.push(`[Tried first: ${skipped.join(", ")}.]`);
        throw error;
      }
      skipped.push(`${run.model} (${error.code})`);
    }
  }
}

/** Boots the child for a call that the parent is still writing, if `wanted` holds by the time that it is planned. */
export async function anticipate(parent: Parent, role: Role, callId: string, wanted: () => boolean): Promise<void> {
  const [name = "inherit"] = candidates(role, parent.settings);
  const choice = await resolveModel(name, role, parent.settings, parent.ctx);
  const plan = await prepare({ parent, role, cwd: parent.ctx.cwd, ...choice });
  if (wanted() && !parent.settings.blocker) parent.standby.hold(callId, plan, bootChild);
}
