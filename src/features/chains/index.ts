/** `steps`: a role that runs other roles, in turn or side by side. */

import { type Static, Type } from "typebox";
import type { Feature } from "../../kernel/feature.ts";
import { Text } from "../../kernel/schema.ts";

declare module "../../kernel/extension-points.ts" {
  interface RoleData {
    steps?: Step[];
  }
}

const approve = Type.Optional(Type.Boolean());
const WrittenStep = [Text, Type.Object({ agent: Text, task: Type.Optional(Text), approve })] as const;
const ParallelSteps = Type.Object({ parallel: Type.Array(Type.Union([...WrittenStep])), approve });

export interface Step {
  agent: string;
  task?: string;
  /** The user sees the answer before this step, and says whether to go on. */
  approve?: boolean;
  /** Its place in the chain, from 0. Steps with the same place run side by side. */
  place: number;
}

export type WrittenSteps = (Static<(typeof WrittenStep)[number]> | Static<typeof ParallelSteps>)[];

const feature: Feature = {
  name: "chains",
  needs: ["conversations"],
  keys: {
    steps: Type.Array(Type.Union([...WrittenStep, ParallelSteps]), {
      description: "A chain: role names, `{ agent, task, approve }`, or `{ parallel: [...] }`",
      needsChild: true,
      untrustedMayReplace: true,
    }),
  },
  roles: { load: async () => (await import("./reader.ts")).reader },
  stages: { steps: { when: ({ role }) => role.steps, load: async () => (await import("./stage.ts")).runChain } },
};

export default feature;
