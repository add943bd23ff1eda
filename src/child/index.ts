/** The extension that every child loads first. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { toErrorData } from "../core/errors.ts";
import { realPath } from "../core/paths.ts";
import { ERROR_ENTRY } from "../core/protocol.ts";
import { overridePiSettings } from "../host/settings-overrides.ts";
import { ASSISTS } from "./assist/index.ts";
import type { Child, ChildFeature } from "./child.ts";
import { checkAnswers } from "./features/answers.ts";
import { checkCommand } from "./features/check.ts";
import { endCommands, useOwnShell } from "./features/commands.ts";
import { fitContext } from "./features/context.ts";
import { keepConversation } from "./features/conversation.ts";
import { startFromParent } from "./features/fork.ts";
import { enforceGuards } from "./features/guards.ts";
import { deliverMessages } from "./features/inbox.ts";
import { enforceLimits } from "./features/limits.ts";
import { checkOutput, holdToOutput } from "./features/output.ts";
import { recogniseOverflow } from "./features/overflow.ts";
import { filterThroughParent, obeyParentGuards } from "./features/parent-guards.ts";
import { endOnQuestion } from "./features/questions.ts";
import { takeRole } from "./features/role.ts";
import { stopRunaways } from "./features/runaways.ts";
import { setTemperature } from "./features/temperature.ts";
import { alternateTurns } from "./features/turn-order.ts";
import { stayInWorktree, useWorktreePaths } from "./features/worktree.ts";
import { holdLifeline } from "./lifeline.ts";
import { linkToParent } from "./parent-link.ts";
import { equip, escapeTask, loadOwnTools, provideModel, registerPlaceholder } from "./start.ts";
import { warmUp } from "./warm-up.ts";

const ANSWER_CHECKS = [
  ...ASSISTS.flatMap(({ check }) => check ?? []),
  checkCommand,
  checkOutput,
  ...ASSISTS.flatMap(({ guess }) => guess ?? []),
];

/** Pi runs the handlers of one event in this order, and each sees what those before it have made of the event. */
export const FEATURES: ChildFeature[] = [
  takeRole,
  filterThroughParent, // on the result as the tool gave it
  enforceGuards,
  setTemperature, // before a form's own temperature
  stayInWorktree,
  recogniseOverflow,
  stopRunaways,
  ...ASSISTS.flatMap(({ feature }) => feature ?? []),
  holdToOutput,
  (pi, child) => checkAnswers(pi, child, ANSWER_CHECKS),
  endOnQuestion,
  enforceLimits, // compares tool results before they are cut
  obeyParentGuards, // after all that would block a call anyway, so that the user is not asked for nothing
  endCommands,
  useWorktreePaths, // after the guards have seen the command as the model wrote it
  fitContext, // cuts tool results once they are complete
  deliverMessages,
  alternateTurns, // after all that adds to the conversation
  startFromParent,
];

export default async function childExtension(pi: ExtensionAPI): Promise<void> {
  holdLifeline(pi);
  registerPlaceholder(pi);
  overridePiSettings(pi);
  const parent = linkToParent();
  const registerOwnTools = await loadOwnTools(pi);
  await warmUp();

  // Up to here the child boots, for any role. Pi then waits on stdin, and starts the session once the task has come.
  let child: Child;
  pi.on("session_start", async (_event, ctx) => {
    const project = { root: realPath(process.cwd()), mayRead: (): boolean => true };
    const config = await parent.config;
    child = { ...config, parent, project, prompt: `${config.role.body}\n${config.task}` };
    keepConversation(pi, ctx, config.conversation);
    process.channel?.unref();
    registerOwnTools(child.role.tools, child);
    for (const feature of FEATURES) feature(pi, child);
    // Other extensions should find the model in place. If one of them has yet to provide it, `equip` tries again.
    await provideModel(pi, ctx, child).catch(() => {});
  });

  pi.on("input", async ({ source }, ctx) => {
    if (source === "extension") return { action: "continue" };
    try {
      useOwnShell(pi, ctx.cwd, child);
      await equip(pi, ctx, child);
      if (child.watchForCuts) (await import("./features/cut-prompt.ts")).watchForCuts(pi, child, child.watchForCuts);
      return { action: "transform", text: escapeTask(pi, child.task), images: child.images };
    } catch (error) {
      // Pi would log a thrown error, and then run the task all the same.
      pi.appendEntry(ERROR_ENTRY, toErrorData(error));
      return { action: "handled" };
    }
  });
}
