/** From a name in a call to the role that may run. */
import { Failure } from "../errors.ts";
import { fold } from "../text/names.ts";
import { clip } from "../text/printable.ts";
import { type Entry, runnable } from "./admit.ts";
import type { Catalog } from "./catalog.ts";
import { formatProblem, type Role } from "./role.ts";

export function listRoles(catalog: Catalog): Role[] {
  return [...catalog.entries.values()].flatMap((entry) => runnable(entry) ?? []);
}

/** Takes another case or spelling, and the wrappings that models add: `@Scout`, `scout.md`, `scout agent`. */
export function findEntry({ entries }: Catalog, name: string): Entry | undefined {
  const bare = fold(name).replace(/^["'`@/]+|["'`:,]+$/g, "");
  return entries.get(fold(name)) ?? entries.get(bare) ?? entries.get(bare.replace(/(\.md|(sub)?agent|role)$/, ""));
}

export function findRole(catalog: Catalog, name: string): Role {
  const entry = findEntry(catalog, name);
  if (entry) return requireRole(entry);
  const names = listRoles(catalog).map((role) => role.name);
  throw new Failure("BAD_CALL", `there is no such role. The roles are: ${clip(names.join(", "), 1000) || "none"}.`);
}

export function requireRole(entry: Entry): Role {
  const role = runnable(entry);
  if (role) return role;
  const errors = entry.problems.filter(({ severity }) => severity === "error");
  throw new Failure("ROLE_INVALID", errors.slice(0, 3).map(formatProblem).join(" "));
}
