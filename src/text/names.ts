/** Names as people and small models type them. */
import { distance } from "fastest-levenshtein";

/** One spelling for `maxTurns`, `max-turns` and `Max_Turns`. */
export function fold(name: string): string {
  return name
    .normalize()
    .toLowerCase()
    .replace(/[-_\s]/g, "");
}

/** How many slips apart two names are. Two letters that have changed places are less than one. */
function gap(name: string, other: string): number {
  const [typed, meant] = [fold(name.slice(0, 200)), fold(other)];
  const edits = distance(typed, meant);
  return edits === 2 && [...typed].sort().join() === [...meant].sort().join() ? 0.5 : edits;
}

export function byLikeness(name: string, known: readonly string[]): string[] {
  return known.toSorted((a, b) => gap(name, a) - gap(name, b));
}

/** The known name that `name` is a slip of, if any. */
export function nearMiss(name: string, known: readonly string[]): string | undefined {
  const [best] = byLikeness(name, known);
  return best && gap(name, best) <= (fold(best).length > 6 ? 2 : 1) ? best : undefined;
}
