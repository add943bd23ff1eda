/** Notices a child that repeats itself. */
import type { Feature } from "../../kernel/feature.ts";

const feature: Feature = {
  name: "loops",
  child: {
    block: { when: (child) => !child.isInteractive, load: async () => (await import("./runaways.ts")).stopRunaways },
    limit: { when: (child) => !child.isInteractive, load: async () => (await import("./repeats.ts")).limitRepeats },
  },
};

export default feature;
