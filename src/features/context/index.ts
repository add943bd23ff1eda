/** Fits a child's work into a small context window. */
import type { Feature } from "../../kernel/feature.ts";

const feature: Feature = {
  name: "context",
  needs: ["logs"],
  child: { fit: { load: async () => (await import("./fit.ts")).fitContext } },
};

export default feature;
