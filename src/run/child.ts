/** One role on one model: plan, slot, child process, verdict. */

import { relative } from "node:path";
import { isNativeOllama } from "../core/native-ollama.ts";
import { realPath } from "../core/paths.ts";
import { rollBackEdit } from "../isolation/rollback.ts";
import { removeStandIns } from "../isolation/stand-ins.ts";
import { modelName } from "../models/resolve.ts";
import { ollama } from "../models/servers/ollama.ts";
import type { ChildEvent } from "../process/event-reader.ts";
import type { Progress } from "../process/progress.ts";
import { type Ending, supervise } from "../process/supervise.ts";
import { type Attempt, verdict } from "../process/verdict.ts";
import { bookmark } from "../store/conversation-file.ts";
import { isSharedContextFull } from "../text/server-errors.ts";
import { withNotes } from "./attempts.ts";
import { configureChild, planChild } from "./plan.ts";
import type { ChildTask, Scope } from "./scope.ts";
import { servicesFor } from "./services.ts";
import { takeSlot } from "./slot.ts";
import { firstPromptTokens } from "./stages/fit.ts";

export async function runChild(task: ChildTask, scope: Scope): Promise<Attempt> {
  const { setup, host, controls, report, standby, callId } = scope;
  const { role, model, text, conversation } = task;
  const plan = await planChild(task, setup, host);
  const config = await configureChild(task, scope);
  const spareSeconds = scope.wantsSpare ? setup.settings.keepSpareSeconds : 0;
  const restoreConversation = conversation ? bookmark(conversation) : undefined;
  report({ type: "child_start", promptTokens: firstPromptTokens(role, text) });

  const slot = await takeSlot(model, scope, () => standby.hold(callId, plan, { isNextInLine: true }));
  const isOnOllama = slot.server.kind === ollama;
  const watchForCuts = isOnOllama && !isNativeOllama(model) ? slot.address : undefined;
  const timeoutSeconds = role.timeout ?? setup.settings.timeout;
  let ending: Ending;
  let wasCrowdedOut: boolean;
  try {
    const child = standby.take(callId, plan);
    let hasBooted = false;
    const onEvent = (event: ChildEvent, progress: Progress): void => {
      // Not before, or the two boots would slow each other.
      if (!hasBooted) standby.keepSpare(plan, spareSeconds);
      hasBooted = true;
      report({ type: "child_event", event, progress });
    };
    ending = await supervise(
      child,
      { ...config, watchForCuts },
      timeoutSeconds,
      controls,
      servicesFor(task, scope),
      onEvent,
    );
    wasCrowdedOut = slot.wasShared && isSharedContextFull(ending.progress.last?.error ?? "");
    if (wasCrowdedOut) slot.goOneAtATime();
  } finally {
    slot.release();
  }
  // A child that was killed could not do this itself.
  const notes = rollBackEdit(config.rollbackFile);
  standby.keepSpare(plan, spareSeconds); // the spare's time counts from the end of the run
  report({ type: "child_end", spending: { role: role.name, model: modelName(model), usage: ending.progress.usage } });
  // A child that was killed has not removed its stand-ins.
  if (role.sandbox) await removeStandIns(plan.cwd).catch((error) => host.warn(String(error)));

  // The task may be given again, and must not be in the conversation twice. One that was stopped stays, for a follow-up.
  const isKept = ending.stopped && (task.followUp || role.session !== "persistent");
  if (ending.progress.turns === 0 && !isKept) restoreConversation?.();
  const contextAdvice = slot.server.kind.advice.context;
  const attempt = verdict(ending, {
    model,
    isOnOllama,
    contextAdvice,
    checkFolder: relative(realPath(setup.cwd), realPath(task.roleDirectory ?? task.cwd)) || undefined,
  });
  return { ...withNotes(attempt, ...notes), wasCrowdedOut };
}
