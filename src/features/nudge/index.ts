/** `nudgeAfter`: asks a child that takes many turns to finish. */
import { Type } from "typebox";
import type { Feature } from "../../kernel/feature.ts";

declare module "../../kernel/extension-points.ts" {
  interface RoleData {
    nudgeAfter?: number;
  }
}

const feature: Feature = {
  name: "nudge",
  keys: {
    nudgeAfter: Type.Integer({
      minimum: 1,
      description: "Turns after which the child is asked, once, to finish",
      inChain: "default",
      untrustedMayReplace: true,
    }),
  },
  child: {
    limit: {
      when: ({ role, isInteractive }) => role.nudgeAfter && !isInteractive,
      load: async () => (await import("./child.ts")).nudge,
    },
  },
};

export default feature;
