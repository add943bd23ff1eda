/** The extension that every child loads first. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { CODE_SEARCH } from "../core/tools.ts";
import { faultOf } from "../errors.ts";
import { realPath } from "../paths.ts";
import type { Child, ChildFeature } from "./child.ts";
import { checkAnswers } from "./features/answers.ts";
import { fitContext } from "./features/context.ts";
import { deliverMessages } from "./features/inbox.ts";
import { startWithLeads } from "./features/leads.ts";
import { enforceLimits } from "./features/limits.ts";
import { numberLines } from "./features/line-numbers.ts";
import { suggestPaths } from "./features/missing-paths.ts";
import { stopRunaways } from "./features/runaways.ts";
import { alternateTurns } from "./features/turn-order.ts";
import { runWrittenCalls } from "./features/written-calls.ts";
import { holdLifeline } from "./lifeline.ts";
import { overridePiSettings } from "./pi-settings.ts";
import { type Brief, FAULT_ENTRY, type Start, type ToChild } from "./protocol.ts";
import { guardTask, keepToolRules, provideModel, provideTools } from "./start.ts";

/** Pi runs the handlers of one event in this order, and each sees what those before it have made of the event. */
export const FEATURES: ChildFeature[] = [
  keepToolRules,
  startWithLeads,
  stopRunaways,
  runWrittenCalls,
  checkAnswers, // after a written call has become a real one
  enforceLimits, // compares tool results before they are cut
  numberLines,
  suggestPaths,
  fitContext, // cuts tool results once they are complete
  alternateTurns, // after all that adds to the conversation
];

export default async function childExtension(pi: ExtensionAPI): Promise<void> {
  holdLifeline(pi);
  const inbox: string[] = [];
  const brief = await new Promise<Brief>((resolve) => {
    process.on("message", (sent: ToChild) => ("brief" in sent ? resolve(sent.brief) : inbox.push(sent.message)));
  });
  const project = { root: realPath(process.cwd()), mayRead: (): boolean => true };
  const child: Child = { brief, project, task: "", prompt: "" };

  if (brief.tools.includes("git_diff")) pi.registerTool((await import("./tools/git-diff.ts")).gitDiffTool);
  if (brief.tools.includes(CODE_SEARCH)) {
    const { codeSearchTool, searchIn } = await import("./tools/code-search.ts");
    const search = searchIn(project);
    // Not while extensions load: if another has a tool of this name, the two would stop Pi from starting.
    pi.on("session_start", () => {
      if (pi.getAllTools().some(({ name }) => name === CODE_SEARCH)) return;
      pi.registerTool(codeSearchTool(search));
      child.search = search;
    });
  }
  if (brief.temperature !== undefined)
    (await import("./features/temperature.ts")).setTemperature(pi, brief.temperature);
  if (brief.worktree) (await import("./features/worktree.ts")).stayInWorktree(pi, brief.worktree);
  overridePiSettings(pi);
  for (const feature of FEATURES) feature(pi, child);
  deliverMessages(pi, inbox);

  pi.on("input", async ({ text, source }, ctx) => {
    if (source === "extension") return { action: "continue" };
    try {
      await begin(pi, ctx, child, JSON.parse(text));
      return { action: "transform", text: guardTask(pi, child.task) };
    } catch (error) {
      // Pi would log a thrown error, and then run the task all the same.
      pi.appendEntry(FAULT_ENTRY, faultOf(error));
      return { action: "handled" };
    }
  });
}

async function begin(pi: ExtensionAPI, ctx: ExtensionContext, child: Child, start: Start): Promise<void> {
  const { brief } = child;
  child.task = start.task;
  child.prompt = `${brief.body}\n${start.task}`;
  await provideModel(ctx, brief);
  if (brief.sandbox) {
    const { applySandbox } = await import("../isolation/sandbox.ts");
    child.project.mayRead = await applySandbox(pi, ctx.cwd, brief.sandbox);
  }
  await provideTools(pi, brief);
  if (start.watchForCuts) (await import("./features/cut-prompt.ts")).watchForCuts(pi, start.watchForCuts);
}
