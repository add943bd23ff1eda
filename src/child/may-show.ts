/** Before code shows the model lines of a file, the guards judge that as a `read` of the file. */
import { randomUUID } from "node:crypto";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { askGuards } from "../host/tool-call-handlers.ts";

/** Starts the id of such a `read`, which a role needs no tool for. */
export const READ_BY_CODE = "read-by-code-";

/** `path` is relative to the working directory. */
export type MayShow = (path: string) => Promise<boolean>;

/** The guards' answer for each file, by the session. The user is asked about a file once. */
const answers = new WeakMap<object, Map<string, boolean>>();

export function mayShowIn(ctx: ExtensionContext): MayShow {
  const known = answers.get(ctx.sessionManager) ?? new Map<string, boolean>();
  answers.set(ctx.sessionManager, known);
  return async (name) => {
    // Pi would read these first characters as more than a name.
    const path = /^[~@]/.test(name) ? `./${name}` : name;
    if (!known.has(path)) {
      const call = { toolName: "read", toolCallId: READ_BY_CODE + randomUUID(), input: { path } };
      const result = await askGuards(ctx, call).catch(() => ({ block: true }));
      // A guard that sends the read elsewhere does not want this file seen.
      known.set(path, !result?.block && call.input.path === path);
    }
    return known.get(path) ?? false;
  };
}
