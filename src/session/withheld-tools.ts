/** Tells an extension's taking away of `edit` and `write`, as in plan mode, from the user's starting Pi without them. */
import { type ExtensionAPI, SettingsManager } from "@earendil-works/pi-coding-agent";
import { WRITE_TOOLS } from "../core/tools.ts";
import { isPiCommand, piArguments } from "../host/cli.ts";
import type { Catalog } from "../roles/catalog.ts";
import { findEntry } from "../roles/find.ts";

export function isWritingWithheld(pi: ExtensionAPI, catalog: Catalog): boolean {
  const active = pi.getActiveTools();
  if (WRITE_TOOLS.some((tool) => active.includes(tool))) return false;

  const { tools: listed = [], noBuiltinTools } = piArguments();
  const { defaultTools } = pi.getSettings();
  const defaults = SettingsManager.inMemory({ defaultTools }).getDefaultTools() ?? WRITE_TOOLS;
  const role = findEntry(catalog, String(pi.getFlag("role") ?? ""))?.role;
  const registered = pi.getAllTools();
  // A program on the SDK has no command line to say that it has switched Pi's own tools off.
  const hasNoOwnTool = !registered.some(
    ({ name, sourceInfo }) => sourceInfo.source === "builtin" && active.includes(name),
  );
  const startsWithNone = noBuiltinTools || (!isPiCommand() && hasNoOwnTool);
  const startedWith = (tool: string): boolean =>
    registered.some(({ name }) => name === tool) &&
    (listed.includes(tool) || listed.includes(`+${tool}`) || (defaults.includes(tool) && !startsWithNone)) &&
    !listed.includes(`-${tool}`) &&
    (!role?.limitsTools || Boolean(role.tools?.includes(tool)));
  return WRITE_TOOLS.some(startedWith);
}
