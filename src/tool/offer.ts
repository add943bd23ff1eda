/** Keeps the parent's tools and prompt in step with the roles, and unchanged while the roles are. */
import type { NormalizedBuildSystemPromptOptions } from "@earendil-works/pi-coding-agent";
import { isWithin, packagePath, realPath } from "../paths.ts";
import { listRoles } from "../roles/find.ts";
import type { Parent } from "../run/parent.ts";
import { addRoleList, subagentTool, TOOL } from "./subagent.ts";

/** Returns the function to call after each look at the roles. */
export function offerTools(parent: Parent): (prompt?: NormalizedBuildSystemPromptOptions) => void {
  const { pi } = parent;
  let offered = "";
  return (prompt) => {
    // Registered in the factory, a second tool of this name would stop Pi from starting.
    const owner = pi.getAllTools().find(({ name }) => name === TOOL)?.sourceInfo.path;
    if (owner && !isWithin(realPath(owner), realPath(packagePath("src")))) {
      return parent.warn(
        `${owner} already has a \`${TOOL}\` tool, so ours is off. Disable one of the two with \`pi config\`.`,
      );
    }
    const names = listRoles(parent.catalog).map(({ name }) => name);
    if (names.join() !== offered) pi.registerTool(subagentTool(parent, names));
    offered = names.join();
    if (prompt && pi.getActiveTools().includes(TOOL)) addRoleList(parent, prompt);
  };
}
