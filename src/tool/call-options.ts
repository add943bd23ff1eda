/** The options that the parent's model is offered. Every word here is paid for in each of its requests. */
import { StringEnum } from "@earendil-works/pi-ai";
import { type TSchema, Type } from "typebox";
import { CALL_OPTIONS, type CallOption } from "../core/settings.ts";
import { ASK_PARENT } from "../core/tools.ts";
import { listRoles } from "../roles/find.ts";
import type { Setup } from "../run/scope.ts";

export const OPTION_SCHEMAS: Record<CallOption, TSchema> = {
  model: Type.String(),
  thinking: StringEnum(["off", "low", "medium", "high"]),
  cwd: Type.String(),
  tools: Type.Array(Type.String(), { description: "Only these of its tools" }),
  timeout: Type.Number({ description: "Seconds" }),
  background: Type.Boolean(),
  worktree: Type.Boolean({ description: "Work in a copy" }),
  sandbox: Type.Boolean(),
  resume: Type.String({ description: "An earlier run's id, to continue it" }),
  fork: Type.Boolean({ description: "It sees this chat" }),
};

/** Those in the setting, and `resume` if any role may ask a question. */
export function offeredOptions({ settings, catalog }: Setup): CallOption[] {
  const mayAsk = listRoles(catalog, "program").some(
    ({ tools, steps }) => tools?.includes(ASK_PARENT) || steps?.some(({ approve }) => approve),
  );
  return CALL_OPTIONS.filter((name) => settings.callOptions?.includes(name) || (name === "resume" && mayAsk));
}
