/** Runs that the parent does not wait for, and the subagent_runs tool. */

import { Type } from "typebox";
import type { Feature } from "../../kernel/feature.ts";
import type { Outbox } from "./outbox.ts";

declare module "../../kernel/extension-points.ts" {
  interface RoleData {
    background?: boolean;
  }
  interface OptionData {
    background?: boolean;
  }
  interface SessionData {
    outbox: Outbox;
  }
}

const feature: Feature = {
  name: "background",
  needs: ["records", "transcript"],
  keys: {
    background: Type.Boolean({
      default: false,
      description: "`true`: the call returns at once, and the answer arrives as a message",
    }),
  },
  options: {
    background: {
      kind: "call",
      help: "makes no difference: /sub never blocks",
      isSwitch: true,
      schema: Type.Boolean(),
    },
  },
  onSession: { load: async () => (await import("./offer.ts")).offerBackground },
  onFirstUse: { load: async () => (await import("./outbox.ts")).openOutbox },
};

export default feature;
