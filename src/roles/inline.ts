/** A role that a program gives as keys. It is checked like a file of the user's own. */
import { join } from "node:path";
import { admit, type Surroundings } from "./admit.ts";
import type { Catalog } from "./catalog.ts";
import { checkChain } from "./chains.ts";
import { requireRole } from "./find.ts";
import { draftRole } from "./parse.ts";
import type { Role } from "./role.ts";

export function inlineRole(
  { prompt = "", ...keys }: Record<string, unknown>,
  catalog: Catalog,
  around: Surroundings,
): Role {
  const draft = draftRole(join(around.cwd, "inline"), { data: keys, body: String(prompt), lines: new Map() });
  // As `manual`, a chain could start roles that are the user's alone.
  if (draft.role) draft.role.invocation = "both";
  const entry = admit(draft, { scope: "user", path: around.cwd }, around);
  checkChain(entry, catalog.entries, around);
  return requireRole({
    ...entry,
    problems: entry.problems.map((problem) => ({ ...problem, file: "the inline role" })),
  });
}
