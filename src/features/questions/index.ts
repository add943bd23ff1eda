/** The ask_parent tool: a child can end its run with a question. */

import type { Feature } from "../../kernel/feature.ts";

declare module "../../kernel/extension-points.ts" {
  interface ChildData {
    /** What it has asked in this turn. */
    questions?: string[];
  }
}

const feature: Feature = {
  name: "questions",
  needs: ["conversations"],
  tools: [
    {
      name: "ask_parent",
      access: "ask",
      preamble: "You are a subagent. Only your last message is returned. To ask a question, call ask_parent.",
      load: async () => (await import("./tool.ts")).createTool,
    },
  ],
  child: {
    judge: {
      when: (child) => child.addedTools.includes("ask_parent"),
      load: async () => (await import("./child.ts")).endOnQuestion,
    },
  },
};

export default feature;
