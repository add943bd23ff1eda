/** Gets an edit out of a model that cannot make a tool call, by asking for it in a fixed form. */

import { existsSync, readdirSync } from "node:fs";
import type { Feature } from "../../kernel/feature.ts";
import { statePath } from "../../kernel/paths.ts";
import type { Role } from "../../kernel/roles/role.ts";

declare module "../../kernel/extension-points.ts" {
  interface ConfigData {
    /** The file in which an edit that is being tested is recorded, so that it can be rolled back after a kill. */
    rollbackFile?: string;
  }
}

function hasRollbacks(): boolean {
  return existsSync(statePath("rollbacks")) && readdirSync(statePath("rollbacks")).length > 0;
}

function canEdit({ role }: { role: Role }): boolean {
  return role.tools.includes("edit");
}

const feature: Feature = {
  name: "forms",
  needs: ["assist", "changes", "checks", "logs", "output", "search", "secrets", "tool-handlers"],
  onSession: { when: hasRollbacks, load: async () => (await import("./rollback.ts")).rollBackAbandonedEdits },
  stages: { process: { when: canEdit, load: async () => (await import("./rollback.ts")).rollBackAfterKill } },
  child: {
    intercept: {
      when: (child) => canEdit(child) && !child.isInteractive,
      load: async () => (await import("./child.ts")).helpWithEdit,
    },
  },
};

export default feature;
