/** The way of one call: role → model → plan → child → events → verdict. The tool and /sub both start here. */
import { Failure } from "../errors.ts";
import { candidates, modelName, resolveModel } from "../models/resolve.ts";
import { findRole } from "../roles/find.ts";
import type { Role } from "../roles/role.ts";
import type { Parent } from "./parent.ts";
import { prepare } from "./prepare.ts";
import type { Call, Run } from "./run.ts";
import { bootChild } from "./spawn.ts";
import { supervise } from "./supervise.ts";
import { checkFit, checkTask } from "./task.ts";
import { serverFailure, verdict } from "./verdict.ts";

/** Returns the answer, or throws a `Failure`. */
export async function perform(parent: Parent, { agent, task }: Call, run: Run): Promise<string> {
  checkTask(agent, task);
  const role = findRole(parent.catalog, agent);
  if (parent.settings.blocker) throw new Failure("ROLE_INVALID", parent.settings.blocker);
  return runChild(parent, role, task, run);
}

async function runChild(parent: Parent, role: Role, task: string, run: Run): Promise<string> {
  const { ctx, settings } = parent;
  const [name = "inherit"] = candidates(role, settings);
  run.update({ model: name });
  const choice = await resolveModel(name, role, settings, ctx);
  const { model } = choice;
  run.update({ model: modelName(model) });
  checkFit(role, task, model);
  const plan = await prepare(parent, role, choice, ctx.cwd);
  run.signal.throwIfAborted();
  const ending = await supervise(bootChild(plan), task, run, {
    timeout: role.timeout ?? settings.timeout,
    // Pi would retry a refused connection for 14 seconds.
    check: ({ last }) => {
      const failure = last?.error ? serverFailure(last, model) : undefined;
      return failure?.code === "SERVER_UNREACHABLE" ? failure : undefined;
    },
  });
  const answer = verdict(run.progress, ending, model, plan.brief.tools);
  if (answer instanceof Failure) throw answer;
  return answer;
}
