/** Runs git without the hooks and filters that a repository may have. */

import type { Feature, Part } from "../../kernel/feature.ts";

declare module "../../kernel/extension-points.ts" {
  interface Contributions {
    /** Finds the changes of an earlier run. `folder` holds the changed files, if they are not in the user's tree. */
    diffOfRun?: Part<(run: string, cwd: string) => { diff: string; folder?: string }>;
  }
}

export const GIT_PROGRAM = { command: "git --version", fix: "Worktrees and git_diff need it. Install git" };

const feature: Feature = {
  name: "git",
};

export default feature;
