/** The ask_parent tool: a child can end its run with a question. */

import type { Feature } from "../../kernel/feature.ts";
import conversations from "../conversations/index.ts";
import { ASK_PARENT } from "./name.ts";

declare module "../../kernel/extension-points.ts" {
  interface ChildData {
    /** What it has asked in this turn. */
    questions?: string[];
  }
}

const feature: Feature = {
  name: "questions",
  needs: [conversations],
  tools: [
    {
      name: ASK_PARENT,
      access: "ask",
      preamble: `You are a subagent. Only your last message is returned. To ask a question, call ${ASK_PARENT}.`,
      load: async () => (await import("./tool.ts")).createTool,
    },
  ],
  child: {
    judge: {
      when: (child) => child.addedTools.includes(ASK_PARENT),
      load: async () => (await import("./child.ts")).endOnQuestion,
    },
  },
};

export default feature;
