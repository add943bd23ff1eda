/** The git_diff tool. */

import type { Feature } from "../../kernel/feature.ts";
/** The git_diff tool. */
import { GIT_PROGRAM } from "../git/index.ts";

const feature: Feature = {
  name: "git-diff",
  needs: ["git", "secrets", "tool-handlers"],
  tools: [{ name: "git_diff", access: "search", load: async () => (await import("./tool.ts")).createTool }],
  child: {
    judge: {
      when: (child) => child.addedTools.includes("git_diff"),
      load: async () => (await import("./parts.ts")).noteUnseenFiles,
    },
  },
  programs: [{ ...GIT_PROGRAM, isNeededBy: ({ tools }) => tools.includes("git_diff") }],
};

export default feature;
