/** Checks the set-up, and chooses a role's model. */
import type { Feature } from "../../kernel/feature.ts";

const feature: Feature = {
  name: "doctor",
  needs: ["commands", "servers", "transcript"],
  subcommands: {
    model: {
      usage: "<role> [model]",
      about: "chooses a role's model",
      load: async () => (await import("./choose-model.ts")).modelCommand,
    },
    doctor: {
      usage: "[--try]",
      about: "checks the roles, models and servers",
      reportsProblems: true,
      load: async () => (await import("./doctor.ts")).doctorCommand,
    },
  },
  programs: [
    {
      command: "rg --version",
      fix: "Searching needs it. Install ripgrep",
      isNeededBy: ({ tools }) => tools.includes("grep"),
    },
    {
      command: "fd --version",
      fix: "The find tool needs it. Install fd",
      isNeededBy: ({ tools }) => tools.includes("find"),
    },
  ],
};

export default feature;
