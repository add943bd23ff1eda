/** A task often names files by their full path, which would lead a child out of its worktree and into the user's tree. */
import { join, relative } from "node:path";
import { type ExtensionAPI, isToolCallEventType } from "@earendil-works/pi-coding-agent";
import { isWithin, toolPath } from "../../core/paths.ts";
import type { Child } from "../child.ts";

export function stayInWorktree(pi: ExtensionAPI, { worktree }: Child): void {
  if (!worktree) return;
  const { path, repository } = worktree;
  pi.on("before_agent_start", ({ systemPromptOptions: { sections } }) => {
    sections.worktree = `You work in a copy of ${repository}. Where the task names that folder, use ${path}.`;
  });
  pi.on("tool_call", (event, { cwd }) => {
    if (!isToolCallEventType("edit", event) && !isToolCallEventType("write", event)) return undefined;
    const target = toolPath(event.input.path, cwd);
    if (!isWithin(target, repository)) return undefined;
    return { block: true, reason: `That is the user's own file. Use ${join(path, relative(repository, target))}.` };
  });
}
