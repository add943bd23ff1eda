// Lets a test say when a timer is due, so that it never races a slow machine.
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const TIME_IS_UP = "~/time-is-up";

/** A `setTimeout` whose timers of `ms` fire once the file is there, and not before. */
export function heldTimeout(ms, file) {
  const real = setTimeout;
  return (run, delay, ...rest) => {
    if (delay !== ms) return real(run, delay, ...rest);
    const timer = setInterval(() => {
      if (!existsSync(file)) return;
      clearInterval(timer);
      run(...rest);
    }, 25);
    return timer;
  };
}

/** Holds the timers of `ms` in a real Pi that starts later. Returns a function that makes them due. */
export function holdTimersInPi(world, ms) {
  world.write(
    "~/.pi/agent/extensions/clock.ts",
    `import { heldTimeout } from ${JSON.stringify(fileURLToPath(import.meta.url))};
    globalThis.setTimeout = heldTimeout(${ms}, ${JSON.stringify(world.path(TIME_IS_UP))});
    export default () => {};`,
  );
  return () => world.write(TIME_IS_UP, "");
}

/** The same for the test's own process, until the test ends. */
export function holdTimers(t, world, ms) {
  t.mock.method(globalThis, "setTimeout", heldTimeout(ms, world.path(TIME_IS_UP)));
  return () => world.write(TIME_IS_UP, "");
}
