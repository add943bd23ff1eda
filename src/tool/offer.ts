/** Keeps the parent's tools in step with the roles, and unchanged while the roles are. */
import { isWithin, packagePath, realPath } from "../paths.ts";
import { listRoles } from "../roles/find.ts";
import type { Parent } from "../run/parent.ts";
import { subagentTool, TOOL } from "./subagent.ts";

/** Returns the function to call after each look at the roles. That says whether the `subagent` tool is ours. */
export function offerTools(parent: Parent): () => boolean {
  const { pi } = parent;
  let offered = "";
  return () => {
    // Registered in the factory, a second tool of this name would stop Pi from starting.
    const owner = pi.getAllTools().find(({ name }) => name === TOOL)?.sourceInfo.path;
    if (owner && !isWithin(realPath(owner), realPath(packagePath("src")))) {
      parent.warn(
        `${owner} already has a \`${TOOL}\` tool, so ours is off. Disable one of the two with \`pi config\`.`,
      );
      return false;
    }
    const names = listRoles(parent.catalog, "program").map(({ name }) => name);
    if (names.join() !== offered) pi.registerTool(subagentTool(parent, names));
    offered = names.join();
    return true;
  };
}
