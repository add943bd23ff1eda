/** `pi --role <role>`: the main Pi takes a role itself. */
import type { Feature } from "../../kernel/feature.ts";

const feature: Feature = {
  name: "as-role",
  onLoad(pi, entry) {
    pi.registerFlag("role", { type: "string", description: "Run Pi itself as a pi-subagent role" });
    entry.isUrgent.push(() => pi.getFlag("role") !== undefined);
  },
  onSession: {
    when: ({ pi }) => typeof pi.getFlag("role") === "string",
    load: async () => (await import("./act-as.ts")).actAs,
  },
};

export default feature;
