/** Binds a child by the parent's extensions: their guards, their handlers of results, and their replaced tools. */

import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { ExecuteTool } from "../../kernel/child/child.ts";
import type { Feature } from "../../kernel/feature.ts";
import type { CallInput, ToolOutcome } from "../../kernel/protocol.ts";
import { WRITE_TOOLS } from "../../kernel/roles/tool-table.ts";

declare module "../../kernel/extension-points.ts" {
  interface ConfigData {
    /** The real paths of the parent's extensions that handle calls or results there. */
    parentGuards?: string[];
    replacedTools?: ReplacedTool[];
  }
  interface Services {
    /** Asks the parent's `tool_call` handlers. */
    judge(call: CallInput, signal?: AbortSignal): Promise<Ruling>;
    /** Runs a replaced tool, in the parent's process. */
    execute: ExecuteTool;
    /** Puts a result through the parent's `tool_result` handlers. */
    filter(result: CallInput & ToolOutcome, signal?: AbortSignal): Promise<ToolOutcome>;
  }
}

/** `input` is the call's arguments as the guards have left them. */
export type Ruling =
  { block: true; reason?: string; terminate?: boolean } | { block?: undefined; input: CallInput["input"] };

/** One of Pi's own tools, as an extension of the parent's has replaced it. */
export interface ReplacedTool
  extends Pick<ToolDefinition, "name" | "description" | "parameters" | "promptGuidelines" | "executionMode"> {
  /** The path of that extension. */
  source: string;
}

const feature: Feature = {
  name: "guards",
  needs: ["tool-handlers"],
  stages: {
    admit: {
      when: ({ role }) => role.members || role.tools.some((tool) => WRITE_TOOLS.includes(tool)),
      load: async () => (await import("./read-only-parent.ts")).rejectWriterOfReadOnlyParent,
    },
    equip: { load: async () => (await import("./stage.ts")).bindToParent },
  },
  child: {
    filter: { load: async () => (await import("./child.ts")).filterThroughParent },
    ask: { load: async () => (await import("./child.ts")).obeyParentGuards },
    replaceTools: { load: async () => (await import("./proxy-tools.ts")).useReplacedTools },
  },
};

export default feature;
