/** `output`: the answer is JSON that fits a schema. */

import { dirname, isAbsolute } from "node:path";
import { Type } from "typebox";
import type { Feature } from "../../kernel/feature.ts";
import { userPath } from "../../kernel/paths.ts";

declare module "../../kernel/extension-points.ts" {
  interface RoleData {
    output?: unknown;
  }
}

function resolveOutput(output: unknown, file: string, warn: (message: string) => void): unknown {
  if (typeof output !== "string" || output.startsWith("{")) return output;
  if (/\.json$/i.test(output)) return isAbsolute(file) ? userPath(output, dirname(file)) : output;
  // In another tool, it names a file for the answer to be written to.
  warn("`output` is ignored, since it is no JSON Schema and no `.json` file.");
  return undefined;
}

const feature: Feature = {
  name: "output",
  keys: {
    output: Type.Unknown({
      description: "A JSON Schema that the answer must fit, or a `.json` file that holds one",
      inChain: (outer: unknown) => outer,
      forMember: "last",
      resolve: resolveOutput,
      needsTrust: (output: unknown, isOutside: (path: string) => boolean) =>
        typeof output === "string" && isOutside(output) && "names a schema outside the project",
    }),
  },
  options: {
    output: {
      kind: "choice",
      help: "a JSON Schema for the answer",
      isForCalledRole: true,
      verify(options) {
        if ("output" in options.choices && !options.choices.output)
          options.mistake ??= "`output` must be a JSON Schema, or a `.json` file.";
      },
    },
  },
  stages: {
    admit: { when: ({ role }) => role.output, load: async () => (await import("./stage.ts")).withOutputSchema },
  },
  child: {
    constrain: {
      when: (child) => child.role.output && !child.isInteractive,
      load: async () => (await import("./child.ts")).holdToOutput,
    },
  },
};

export default feature;
