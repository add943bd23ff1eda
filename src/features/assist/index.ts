/** Corrects the slips of weak models. It never edits an answer, and costs a model that needs none of it no turn. */
import type { Feature } from "../../kernel/feature.ts";

const feature: Feature = {
  name: "assist",
  needs: ["search", "tool-handlers"],
  child: { repair: { load: async () => (await import("./child.ts")).assist } },
};

export default feature;
