/** Records what a child changes in the user's own files, so that `/subagents undo` can take it back. */
import type { Feature } from "../../kernel/feature.ts";
import { mayWrite } from "../changes/index.ts";

declare module "../../kernel/extension-points.ts" {
  interface ConfigData {
    isUndoable?: boolean;
  }
  interface Services {
    /** The child is about to edit or write this file. */
    beforeWrite(path: string): Promise<void>;
    /** The child starts or stops waiting for its model. In between, it changes no file. */
    setWaiting(isWaiting: boolean): Promise<void>;
  }
}

const feature: Feature = {
  name: "undo",
  needs: ["changes", "git", "worktree"],
  stages: {
    lock: {
      when: (task) => mayWrite(task) && !task.workspace,
      load: async () => (await import("./stage.ts")).recordForUndo,
    },
  },
  child: {
    filter: { when: ({ isUndoable }) => isUndoable, load: async () => (await import("./child.ts")).reportWaits },
    rewrite: { when: ({ isUndoable }) => isUndoable, load: async () => (await import("./child.ts")).reportWrites },
  },
};

export default feature;
