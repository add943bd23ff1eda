/** One role on one model: the child process, and the verdict on it. */

import type { Observer } from "../process/observer.ts";
import { bootChild } from "../process/spawn.ts";
import { supervise } from "../process/supervise.ts";
import { verdict } from "../process/verdict.ts";
import type { Attempt } from "./attempt.ts";
import { firstPromptTokens } from "./fit.ts";
import { configureChild, planLaunch } from "./launch.ts";
import { modelName } from "./resolve-model.ts";
import type { ChildTask, Scope } from "./scope.ts";

export async function runChild(task: ChildTask, scope: Scope): Promise<Attempt> {
  const { setup, host, session, controls, report, callId } = scope;
  const { role, model, text, observers, server } = task;
  const launch = await planLaunch(task, setup, host);
  const config = await configureChild(task, setup, host);
  report({ type: "child_start", promptTokens: firstPromptTokens(role, text) });

  const reporter: Observer = () => ({ onEvent: (event, progress) => report({ type: "child_event", event, progress }) });
  const child = session.launcher?.launch(callId, launch) ?? bootChild(launch);
  const ending = await supervise(child, config, role.timeout ?? setup.settings.timeout, controls, [
    ...observers,
    reporter,
  ]);
  const { turns, usage } = ending.progress;
  report({ type: "child_end", turns, spending: { role: role.name, model: modelName(model), usage } });
  return verdict(ending, model, server);
}
