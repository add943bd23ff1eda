/** Names as people and small models type them. */
import { distance } from "fastest-levenshtein";

/** One spelling for `maxTurns`, `max-turns` and `Max_Turns`. */
export function fold(name: string): string {
  return name
    .normalize()
    .toLowerCase()
    .replace(/[-_\s]/g, "");
}

export function byLikeness(name: string, known: readonly string[]): string[] {
  const typed = fold(name.slice(0, 200));
  const gap = (other: string): number => distance(typed, fold(other));
  return known.toSorted((a, b) => gap(a) - gap(b));
}

/** The known name that `name` is a slip of, if any. */
export function nearMiss(name: string, known: readonly string[]): string | undefined {
  const [best] = byLikeness(name, known);
  if (!best) return undefined;
  const [typed, meant] = [fold(name.slice(0, 200)), fold(best)];
  const shuffled = [...typed].sort().join() === [...meant].sort().join();
  return distance(typed, meant) <= (meant.length > 6 || shuffled ? 2 : 1) ? best : undefined;
}
