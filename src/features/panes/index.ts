/** Shows a run in a pane of tmux or zellij, and lets the user take a child over there. */

import { Type } from "typebox";
import type { Feature } from "../../kernel/feature.ts";
import type { Observer } from "../../kernel/process/observer.ts";
import type { Launch } from "../../kernel/process/spawn.ts";
import type { ChildConfig } from "../../kernel/protocol.ts";
import type { Scope, Task } from "../../kernel/run/scope.ts";
import { INTERACTIVE_ENV } from "./environment.ts";

declare module "../../kernel/extension-points.ts" {
  interface RoleData {
    pane?: boolean;
  }
  interface SettingsData {
    paneCommand?: string;
  }
  interface CallData {
    /** For a follow-up in which the user works with the child directly: where the child is to run. */
    takeOver?: Terminal;
  }
}

/** Runs a child where the user can type to it. Settles once the child has ended. */
export type Terminal = (
  launch: Launch,
  config: ChildConfig,
  observers: Observer[],
  signal: AbortSignal,
) => Promise<void>;

function isTakeOver(_task: Task, { call }: Scope): unknown {
  return call.takeOver;
}

const feature: Feature = {
  name: "panes",
  needs: ["commands", "conversations", "panel", "transcript"],
  keys: {
    pane: Type.Boolean({
      default: false,
      description: "`true`: each run's transcript opens in a pane of tmux or zellij",
    }),
  },
  settings: {
    paneCommand: Type.String({ description: "A shell command that opens a pane, and runs `{command}` in it" }),
  },
  rows: { load: async () => (await import("./actions.ts")).paneActions },
  stages: {
    admit: {
      when: ({ role }, { call }) => role.pane && !call.takeOver,
      load: async () => (await import("./transcript.ts")).withPane,
    },
    equip: { when: isTakeOver, load: async () => (await import("./stage.ts")).prepareHandOver },
    replace: { when: isTakeOver, load: async () => (await import("./stage.ts")).handOver },
  },
  childEntry: {
    when: () => process.env[INTERACTIVE_ENV],
    load: async () => (await import("./interactive-child.ts")).startInteractiveChild,
  },
};

export default feature;
