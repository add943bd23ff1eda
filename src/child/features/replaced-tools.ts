/** Where an extension of the parent's has replaced one of Pi's tools, the child's calls run in the parent, through that tool. */
import { isAbsolute } from "node:path";
import type { BashOperations, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { RunError } from "../../core/errors.ts";
import { isOwnExtension, realPath } from "../../core/paths.ts";
import type { ParentServices } from "../../core/protocol.ts";
import { executeTool } from "../../host/tool-call-handlers.ts";
import { toolShell } from "../../isolation/tool-shell.ts";
import type { Child, ToolsChild } from "../child.ts";
import { localShell } from "../shell.ts";

export function useReplacedTools(pi: ExtensionAPI, child: Child): void {
  const { replacedTools = [], parent, role } = child;
  const loadedHere = pi.getAllTools().filter(({ sourceInfo: { path } }) => isAbsolute(path) && !isOwnExtension(path));
  child.locallyReplaced = loadedHere.map(({ name }) => name);
  for (const { source, ...tool } of replacedTools) {
    const rival = loadedHere.find(({ name }) => name === tool.name)?.sourceInfo.path;
    if (rival && role.tools.includes(tool.name) && !(isAbsolute(source) && realPath(rival) === realPath(source))) {
      const cause = `${rival} replaces \`${tool.name}\`, and so does the parent's ${source}`;
      throw new RunError("ROLE_INVALID", `${cause}. A call can go through only one, so switch the other off.`);
    }
    pi.registerTool({
      ...tool,
      label: tool.name,
      async execute(toolCallId, input, signal, onUpdate) {
        const call = { toolName: tool.name, toolCallId, input: input as Record<string, unknown> };
        const outcome = await parent.execute(call, signal, (partial) => onUpdate?.({ details: undefined, ...partial }));
        return { details: undefined, ...outcome };
      },
    });
  }
}

/** Runs the tool that stands in for Pi's own. Undefined if none does. */
export function replacementOf(
  tool: string,
  child: ToolsChild,
  ctx: ExtensionContext,
): ParentServices["execute"] | undefined {
  if (child.replacedTools?.some(({ name }) => name === tool)) return child.parent?.execute;
  return child.locallyReplaced?.includes(tool) ? (call, signal) => executeTool(ctx, call, { signal }) : undefined;
}

/** What runs the child's commands, before any sandbox. */
export function shellOf(pi: ExtensionAPI, ctx: ExtensionContext, child: Child): BashOperations {
  const execute = replacementOf("bash", child, ctx);
  return execute
    ? toolShell(execute, ctx.cwd, { keepsEnvironment: !child.role.sandbox })
    : localShell(pi.getSettings().shellPath);
}
