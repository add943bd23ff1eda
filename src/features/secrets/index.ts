/** Recognises files and lines that hold keys and passwords, for the features that show code to a model. */
import type { Feature } from "../../kernel/feature.ts";

const feature: Feature = {
  name: "secrets",
};

export default feature;
