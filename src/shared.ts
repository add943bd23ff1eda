/** State of which a process has one, though Pi gives every extension and every session its own copy of a module. */
export function shared<State>(name: string, create: () => State): State {
  const all = globalThis as Record<symbol, State | undefined>;
  const key = Symbol.for(`pi-subagent.${name}`);
  all[key] ??= create();
  return all[key];
}
