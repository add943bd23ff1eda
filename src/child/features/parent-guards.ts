/** The parent's own guards judge each call before it runs, and its handlers filter each result, in the parent's process. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { realPath } from "../../core/paths.ts";
import { silenceGuards } from "../../host/tool-call-handlers.ts";
import type { Child } from "../child.ts";

export function obeyParentGuards(pi: ExtensionAPI, child: Child): void {
  const { parent, parentGuards = [] } = child;
  // A guard that is loaded here too would ask a second time, and by the rules that it read when the child booted.
  const silenceCopies = (_event: unknown, ctx: ExtensionContext): undefined => {
    if (parentGuards.length > 0) silenceGuards(ctx, (path) => parentGuards.includes(realPath(path)));
  };
  pi.on("before_agent_start", silenceCopies);
  pi.on("turn_start", silenceCopies);

  pi.on("tool_call", async ({ toolName, toolCallId, input: given }, { signal, ui }) => {
    // No guard knows this package's tools. They ask about each file that they would show.
    if (!parent.hasGuards || child.ownTools?.includes(toolName)) return undefined;
    const input = given as Record<string, unknown>;
    ui.setWorkingMessage("Asking the parent's guards. Look in its pane if this lasts.");
    const ruling = await parent.judge({ toolName, toolCallId, input }, signal);
    ui.setWorkingMessage();
    if (ruling.block) return ruling;
    // Pi runs the tool with this very object.
    for (const key of Object.keys(input)) delete input[key];
    Object.assign(input, ruling.input);
    return undefined;
  });
}

export function filterThroughParent(pi: ExtensionAPI, { parent }: Child): void {
  pi.on("tool_result", ({ toolName, toolCallId, input, content, details, structuredContent, isError }, { signal }) => {
    if (!parent.hasGuards) return undefined;
    // If this threw, Pi would use the result as it is.
    return parent
      .filter({ toolName, toolCallId, input, content, details, structuredContent, isError }, signal)
      .catch((error) => ({
        content: [
          {
            type: "text" as const,
            text: `The result is withheld, since the parent could not filter it: ${messageOf(error)}`,
          },
        ],
        isError: true,
      }));
  });
}
