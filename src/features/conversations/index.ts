/** Keeps each child's conversation, for follow-ups and for persistent roles. */

import { Type } from "typebox";
import type { Feature } from "../../kernel/feature.ts";
import type { ReportProblem } from "../../kernel/roles/reader.ts";
import { keyRules, type RoleKeys } from "../../kernel/roles/role.ts";
import { accessOf } from "../../kernel/roles/tool-table.ts";
import type { Overrides } from "../../kernel/run/options.ts";
import type { History } from "./histories.ts";

declare module "../../kernel/extension-points.ts" {
  interface RoleData {
    session?: "ephemeral" | "persistent";
    /** A run of it can end in a question, although it has no tool for that. */
    mayAsk?: boolean;
  }
  interface OptionData {
    /** The run to continue, as it was named. */
    resume?: string;
  }
  interface CallData {
    history?: History;
    followUp?: FollowUp;
  }
  interface TaskData {
    /** An earlier step has used the message of the follow-up. */
    isFollowUpSpent?: boolean;
    /** What a child that goes on must know of its files. */
    followUpNews?: string;
  }
  interface DetailsData {
    /** The lines of the reply that tell its caller how to continue the run. */
    followUpHints?: string[];
  }
  interface ConfigData {
    /** The file that the child's conversation goes on from, if it exists, and is kept in. */
    conversation?: string;
  }
}

export interface FollowUp {
  message: string;
  choices: Overrides["choices"];
}

function rejectPersistentInWorkspace(role: RoleKeys, report: ReportProblem): void {
  const [key] = keyRules().find(([name, { isolates }]) => isolates && role[name as keyof RoleKeys]) ?? [];
  if (key && role.session === "persistent")
    report("error", "session", `\`session: persistent\` cannot go with \`${key}\`. Remove one.`);
}

const feature: Feature = {
  name: "conversations",
  needs: ["records"],
  keys: {
    session: Type.Enum(["ephemeral", "persistent"], {
      default: "ephemeral",
      description: "`persistent`: the next call continues the same conversation",
    }),
  },
  options: {
    resume: {
      kind: "call",
      help: "continue a run",
      schema: Type.String({ description: "An earlier run's id, to continue it" }),
      isNeededBy: (role) => role.mayAsk || role.tools.some((tool) => accessOf(tool) === "ask"),
    },
  },
  roles: { load: async () => ({ build: rejectPersistentInWorkspace }) },
  storage: { load: async () => (await import("./storage.ts")).storage },
  onFirstUse: { load: async () => (await import("./session.ts")).prepareConversations },
  stages: {
    history: { load: async () => (await import("./history.ts")).withHistory },
    admit: {
      when: ({ role }) => role.session === "persistent",
      load: async () => (await import("./resume.ts")).rejectWorkspace,
    },
    converse: { load: async () => (await import("./resume.ts")).resumable },
    process: { load: async () => (await import("./resume.ts")).forgetUnstarted },
  },
  child: {
    restore: { when: (child) => child.conversation, load: async () => (await import("./child.ts")).keepConversation },
  },
};

export default feature;
