/** From a name in a call to the role that may run. */
import { Failure } from "../errors.ts";
import { fold } from "../text/names.ts";
import { clip } from "../text/printable.ts";
import { type Entry, runnable } from "./admit.ts";
import type { Catalog } from "./catalog.ts";
import { formatProblem, type Role } from "./role.ts";

/** Only the user can start a `manual` role, and nobody else is told of it. */
export type Caller = "user" | "program";

export function listRoles(catalog: Catalog, caller: Caller): Role[] {
  const roles = [...catalog.entries.values()].flatMap((entry) => runnable(entry) ?? []);
  return roles.filter(({ invocation }) => caller === "user" || invocation !== "manual");
}

/** Takes another case or spelling, and the wrappings that models add: `@Scout`, `scout.md`, `scout agent`. */
export function findEntry({ entries }: Catalog, name: string): Entry | undefined {
  const bare = fold(name).replace(/^["'`@/]+|["'`:,]+$/g, "");
  return entries.get(fold(name)) ?? entries.get(bare) ?? entries.get(bare.replace(/(\.md|(sub)?agent|role)$/, ""));
}

export function findRole(catalog: Catalog, name: string, caller: Caller): Role {
  const entry = findEntry(catalog, name);
  if (!entry || (entry.role?.invocation === "manual" && caller !== "user")) throw noSuchRole(catalog, caller);
  return requireRole(entry);
}

export function noSuchRole(catalog: Catalog, caller: Caller): Failure {
  const names = listRoles(catalog, caller).map((role) => role.name);
  return new Failure("BAD_CALL", `there is no such role. The roles are: ${clip(names.join(", "), 1000) || "none"}.`);
}

export function requireRole(entry: Entry): Role {
  const role = runnable(entry);
  if (role) return role;
  const errors = entry.problems.filter(({ severity }) => severity !== "warning");
  throw new Failure("ROLE_INVALID", errors.slice(0, 3).map(formatProblem).join(" "));
}
