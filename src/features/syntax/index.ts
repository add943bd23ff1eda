/** Tells a child, and its caller, of a syntax error that its edit has made. */

import type { Feature } from "../../kernel/feature.ts";
import { WRITE_TOOLS } from "../../kernel/roles/tool-table.ts";

const feature: Feature = {
  name: "syntax",
  needs: ["search", "tool-handlers"],
  child: {
    repair: {
      when: ({ role }) => role.tools.some((tool) => WRITE_TOOLS.includes(tool)),
      load: async () => (await import("./child.ts")).reportSyntaxErrors,
    },
  },
};

export default feature;
