/** Runs the handlers that extensions have for a tool call, for code that acts on a model's behalf. */
import type { Feature } from "../../kernel/feature.ts";

const feature: Feature = {
  name: "tool-handlers",
};

export default feature;
