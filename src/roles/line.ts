import { oneLine, printable } from "../text/printable.ts";
import type { Role } from "./role.ts";

/** A role in the parent's prompt: one line that cannot close or open a section there. */
export function roleLine({ name, description }: Role): string {
  return `${name}: ${oneLine(printable(description).replace(/<(?=\s*\/|[a-z|!])/gi, "‹"), 160)}`;
}
