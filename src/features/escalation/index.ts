/** `escalate`: a task that the model has failed runs once more, on a stronger one. */

import { Type } from "typebox";
import type { Feature } from "../../kernel/feature.ts";
import { Text } from "../../kernel/schema.ts";

declare module "../../kernel/extension-points.ts" {
  interface RoleData {
    escalate?: string[];
  }
  interface SettingsData {
    escalate?: string[];
  }
}

const escalate = Type.Array(Text, {
  description: "A stronger model, on which a task runs once more if the model fails it",
  untrustedMayReplace: true,
  inChain: "default",
});

const feature: Feature = {
  name: "escalation",
  needs: ["changes", "commands", "conversations", "worktree"],
  keys: { escalate },
  settings: { escalate },
  modelsOf: (role) => role.escalate ?? [],
  stages: {
    retry: {
      when: ({ role }, { setup }) => (role.escalate ?? setup.settings.escalate)?.length,
      load: async () => (await import("./stage.ts")).escalating,
    },
  },
};

export default feature;
