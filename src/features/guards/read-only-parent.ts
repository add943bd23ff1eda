/** While an extension keeps the parent's model from writing, as plan mode does, that model cannot have a child write for it. */

import { RunError } from "../../kernel/errors.ts";
import { toolsOf } from "../../kernel/roles/find.ts";
import { WRITE_TOOLS } from "../../kernel/roles/tool-table.ts";
import type { Stage } from "../../kernel/run/scope.ts";
import { isWritingWithheld } from "./withheld-tools.ts";

export const rejectWriterOfReadOnlyParent: Stage = (task, scope, next) => {
  const tool = toolsOf(task.role, scope.setup.catalog).find((name) => WRITE_TOOLS.includes(name));
  if (!tool || !isWritingWithheld(scope)) return next(task);
  const why = `it has \`${tool}\`, which an extension has taken from the parent for now, as plan mode does`;
  throw new RunError("ROLE_INVALID", `${why}. Call a role that only reads, or wait until the user allows changes.`);
};
