/** Gives the model the context that it will really have. */
import { firstPromptTokens } from "../../kernel/run/fit.ts";
import type { ChildTask, Stage } from "../../kernel/run/scope.ts";
import { addressOf } from "./kinds/identify.ts";
import { probeServer } from "./queue.ts";
import { sizeModel } from "./sizing.ts";
import { withoutThinking } from "./thinking.ts";

export const withRealContext: Stage<ChildTask> = async (task, { host, report, session }, next) => {
  if (!task.isLastStep) session.parentCache.expectLaterStep();
  const sighting = await probeServer(task.model, host.models);
  const { model: parent } = host.parentModel();
  const parentHere = parent && addressOf(parent).key === sighting.address.key ? parent : undefined;
  const model = await sizeModel(task.model, sighting, parentHere, host.models, firstPromptTokens(task.role, task.text));
  report({ type: "window", contextWindow: model.contextWindow });
  return next({ ...task, model: task.thinking === "off" ? withoutThinking(model, sighting.server.kind) : model });
};
