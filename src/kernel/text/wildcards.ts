/** Patterns in which `*` stands for any text, slashes included, and `?` for one character. */
export function matchesWildcard(pattern: string, text: string): boolean {
  // Not a RegExp: a pattern from a role file could make that take exponential time.
  let reachable = new Set([0]);
  for (const char of pattern) {
    const next = new Set<number>();
    if (char === "*") {
      const [first = text.length + 1] = reachable;
      for (let at = first; at <= text.length; at++) next.add(at);
    } else {
      for (const at of reachable) {
        if (char === "?" ? at < text.length : text.startsWith(char, at)) next.add(at + char.length);
      }
    }
    reachable = next;
  }
  return reachable.has(text.length);
}
