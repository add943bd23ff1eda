/** `fork: true`: the child starts from the parent's conversation. */

import type { Message } from "@earendil-works/pi-ai";
import { Type } from "typebox";
import type { Feature } from "../../kernel/feature.ts";
import { FORK_ENTRY } from "./entry.ts";

declare module "../../kernel/extension-points.ts" {
  interface RoleData {
    fork?: boolean;
  }
  interface ConfigData {
    fork?: Fork;
  }
}

/** The parent's conversation, as its model is sent it: with its system prompt and its tools. */
export interface Fork {
  messages: Message[];
  /** The id of the parent's model, and its directory. */
  model?: string;
  cwd: string;
}

const feature: Feature = {
  name: "fork",
  needs: ["tool-handlers"],
  keys: {
    fork: Type.Boolean({
      default: false,
      description: "`true`: the child starts from the parent's conversation",
      inChain: "default",
      untrustedMayReplace: true,
      needsTrust: () => "gets the parent's conversation",
    }),
  },
  options: {
    fork: {
      kind: "choice",
      help: "start from this conversation",
      isSwitch: true,
      schema: Type.Boolean({ description: "It sees this chat" }),
    },
  },
  describeEntry({ customType, data }) {
    if (customType !== FORK_ENTRY) return undefined;
    const { messages, model } = data as Fork;
    return {
      title: "Fork",
      text: `${messages.length} messages of the parent's. On ${model}, the parent's system prompt and tools replace those above.`,
    };
  },
  stages: {
    equip: {
      when: ({ role, config }) => role.fork && !config.isFollowUp,
      load: async () => (await import("./last-request.ts")).withFork,
    },
  },
  // An earlier run of its conversation may have been a fork.
  child: {
    send: {
      when: (child) => child.fork || child.isFollowUp,
      load: async () => (await import("./child.ts")).startFromParent,
    },
  },
};

export default feature;
