/** While an extension keeps the parent's model from writing, as plan mode does, that model cannot have a child write for it. */
import { RunError } from "../../core/errors.ts";
import { WRITE_TOOLS } from "../../core/tools.ts";
import { toolsOf } from "../../roles/find.ts";
import type { Stage } from "../scope.ts";

export const rejectWriterOfReadOnlyParent: Stage = (task, { setup, isCalledByModel }, next) => {
  const tool = toolsOf(task.role, setup.catalog).find((name) => WRITE_TOOLS.includes(name));
  if (!tool || !isCalledByModel || !setup.isWritingWithheld()) return next(task);
  const why = `it has \`${tool}\`, which an extension has taken from the parent for now, as plan mode does`;
  throw new RunError("ROLE_INVALID", `${why}. Call a role that only reads, or wait until the user allows changes.`);
};
