/** Keeps the parent's tools in step with the roles, and unchanged while the roles are. */
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { TSchema } from "typebox";
import { isWithin, packagePath, realPath } from "../paths.ts";
import { listRoles } from "../roles/find.ts";
import type { Outbox } from "../run/outbox.ts";
import type { Parent } from "../run/parent.ts";
import type { Details } from "../run/run.ts";
import { runsTool } from "./runs.ts";
import { subagentTool, TOOL } from "./subagent.ts";

/** Returns the function to call after each look at the roles. That says whether the `subagent` tool is ours. */
export function offerTools(
  parent: Parent,
  outbox: Outbox,
  card: Pick<ToolDefinition<TSchema, Details>, "renderCall" | "renderResult">,
): () => boolean {
  const { pi } = parent;
  let offered = "";
  let runsOffered = false;
  return () => {
    // Registered in the factory, a second tool of this name would stop Pi from starting.
    const owner = pi.getAllTools().find(({ name }) => name === TOOL)?.sourceInfo.path;
    if (owner && !isWithin(realPath(owner), realPath(packagePath("src")))) {
      parent.warn(
        `${owner} already has a \`${TOOL}\` tool, so ours is off. Disable one of the two with \`pi config\`.`,
      );
      return false;
    }
    const roles = listRoles(parent.catalog, "program");
    const names = roles.map(({ name }) => name);
    if (names.join() !== offered) pi.registerTool({ ...subagentTool(parent, names), ...card });
    offered = names.join();
    const background = roles.some((role) => role.background);
    if (background !== runsOffered) pi.registerTool(runsTool(parent, outbox, background));
    runsOffered = background;
    return true;
  };
}
