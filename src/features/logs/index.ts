/** Shortens a command's long log to its failures and its end. */

import type { Feature } from "../../kernel/feature.ts";
import { SHELL_TOOLS } from "../../kernel/roles/tool-table.ts";

const feature: Feature = {
  name: "logs",
  needs: ["tool-handlers"],
  child: {
    repair: {
      when: ({ role }) => role.tools.some((tool) => SHELL_TOOLS.includes(tool)),
      load: async () => (await import("./child.ts")).shortenLogs,
    },
  },
};

export default feature;
