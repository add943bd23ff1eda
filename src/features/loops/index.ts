/** Notices a child that repeats itself, and asks a slow one to finish. */
import { Type } from "typebox";
import type { Feature } from "../../kernel/feature.ts";

declare module "../../kernel/extension-points.ts" {
  interface RoleData {
    nudgeAfter?: number;
  }
}

const feature: Feature = {
  name: "loops",
  keys: {
    nudgeAfter: Type.Integer({
      minimum: 1,
      description: "Turns after which the child is asked, once, to finish",
      untrustedMayReplace: true,
      inChain: "default",
    }),
  },
  child: {
    block: { when: (child) => !child.isInteractive, load: async () => (await import("./runaways.ts")).stopRunaways },
    limit: { when: (child) => !child.isInteractive, load: async () => (await import("./repeats.ts")).limitRepeats },
  },
};

export default feature;
