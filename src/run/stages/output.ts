/** `output:`. Reads the schema, and refuses one that is invalid before any step runs. The child holds the answer to it. */
import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { lazy } from "../../core/concurrency.ts";
import { messageOf, RunError } from "../../core/errors.ts";
import { userPath } from "../../core/paths.ts";
import { isRecord } from "../../core/schema.ts";
import type { Stage } from "../scope.ts";

const schemas = lazy(() => import("../../core/output-schema.ts"));

export const withOutputSchema: Stage = async (task, { setup }, next) => {
  const { role } = task;
  if (!role.output) return next(task);
  const [last, beforeLast] = role.steps?.toReversed() ?? [];
  if (last && last.place === beforeLast?.place) {
    throw new RunError(
      "ROLE_INVALID",
      "a chain with `output` cannot end in `parallel`. Add a step that joins the answers.",
    );
  }
  const attempt = await next({ ...task, role: { ...role, output: await readSchema(role.output, setup.cwd) } });
  return { ...attempt, isJson: true };
};

async function readSchema(given: unknown, cwd: string): Promise<Record<string, unknown>> {
  const file = typeof given === "string" && !given.startsWith("{") ? userPath(given, cwd) : undefined;
  try {
    const written = file ? legacyHookDecode(readFileSync(file)) : given;
    const schema: unknown = typeof written === "string" ? JSON.parse(written) : written;
    if (!isRecord(schema)) throw new Error('it must be an object, such as { "type": "array" }');
    (await schemas()).compileOutput(schema);
    return schema;
  } catch (error) {
    throw new RunError(
      "ROLE_INVALID",
      `its \`output\`${file ? `, ${file},` : ""} is no valid JSON Schema: ${messageOf(error)}.`,
    );
  }
}
