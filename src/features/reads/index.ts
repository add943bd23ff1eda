/** Shapes what `read` and `grep` return: an outline in place of a long file, and lines that can be cited. */
import type { Feature } from "../../kernel/feature.ts";

const feature: Feature = {
  name: "reads",
  needs: ["search", "tool-handlers"],
  child: { supplement: { load: async () => (await import("./child.ts")).shapeReads } },
};

export default feature;
