/** Turns the events of each run into what the user sees of it. */

import type { Feature } from "../../kernel/feature.ts";
import type { RunLog } from "./log.ts";
import type { StepView } from "./run-view.ts";

declare module "../../kernel/extension-points.ts" {
  interface SessionData {
    log: RunLog;
  }
  interface DetailsData {
    /** For a chain, its steps. */
    steps?: StepView[];
    /** How it ended, if that is an error to the parent and none to the user. */
    handOver?: "taken over" | "handed back";
  }
}

const feature: Feature = {
  name: "transcript",
  onFirstUse: { load: async () => (await import("./log.ts")).openLog },
};

export default feature;
