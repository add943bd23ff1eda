/** A server that does not know the keys of a model's call, such as `function` for `name`, passes the whole call on as its arguments. */
import { isRecord } from "../schema.ts";

const HOLDS_ARGUMENTS = /^(arguments|args|parameters|params|input)$/;
const NAMES_THE_CALL = /^(name|function|tool|tool_name|action|type)$/;

/** The arguments inside, if `given` is a whole call to this tool and nothing more. */
export function argumentsInside(given: Record<string, unknown>, tool: string): Record<string, unknown> | undefined {
  const isLabel = (key: string): boolean =>
    NAMES_THE_CALL.test(key) && (given[key] === tool || given[key] === "function");
  const [key = "", ...others] = Object.keys(given).filter((one) => !isLabel(one));
  const inside = given[key];
  return others.length === 0 && HOLDS_ARGUMENTS.test(key) && isRecord(inside) ? inside : undefined;
}
