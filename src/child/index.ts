/** The extension that every child loads first. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { faultOf } from "../errors.ts";
import { fitContext } from "./context.ts";
import { deliverMessages } from "./inbox.ts";
import { holdLifeline } from "./lifeline.ts";
import { enforceLimits } from "./limits.ts";
import { overridePiSettings } from "./pi-settings.ts";
import { type Brief, FAULT_ENTRY, type Start, type ToChild } from "./protocol.ts";
import { guardTask, keepToolRules, provideModel, provideTools } from "./start.ts";

export default async function child(pi: ExtensionAPI): Promise<void> {
  holdLifeline(pi);
  const inbox: string[] = [];
  const brief = await new Promise<Brief>((resolve) => {
    process.on("message", (sent: ToChild) => ("brief" in sent ? resolve(sent.brief) : inbox.push(sent.message)));
  });

  if (brief.tools.includes("git_diff")) pi.registerTool((await import("./git-diff.ts")).gitDiffTool);
  if (brief.temperature !== undefined) (await import("./temperature.ts")).setTemperature(pi, brief.temperature);
  if (brief.worktree) (await import("./worktree.ts")).stayInWorktree(pi, brief.worktree);
  overridePiSettings(pi);
  keepToolRules(pi);
  // The limits come first: they compare tool results as they were before any cut.
  enforceLimits(pi, brief);
  deliverMessages(pi, inbox);
  fitContext(pi);

  pi.on("input", async ({ text, source }, ctx) => {
    if (source === "extension") return { action: "continue" };
    try {
      await provideModel(ctx, brief);
      if (brief.sandbox) await (await import("../isolation/sandbox.ts")).applySandbox(pi, ctx.cwd, brief.sandbox);
      await provideTools(pi, brief);
      const { task, watchForCuts }: Start = JSON.parse(text);
      if (watchForCuts) (await import("./cut-prompt.ts")).watchForCuts(pi, watchForCuts);
      return { action: "transform", text: guardTask(pi, task) };
    } catch (error) {
      // Pi would log a thrown error, and then run the task all the same.
      pi.appendEntry(FAULT_ENTRY, faultOf(error));
      return { action: "handled" };
    }
  });
}
