// How long a worktree takes to get its own node_modules, beside `cp -a`.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { copyInto } from "../../src/features/worktree/copies.ts";
import { ROOT } from "../../test/support/pi.ts";
import { createWorld } from "../../test/support/world.ts";

const ROUNDS = 6;

export async function worktree() {
  const world = await createWorld();
  const [source, path] = [world.path("node_modules"), world.path("~/copy")];
  execFileSync("cp", ["-aH", join(ROOT, "node_modules"), source]);
  const contenders = {
    "cp -a": () => execFileSync("cp", ["-a", source, path]),
    "pi-subagent": () => copyInto({ path, repository: world.cwd, gitDir: "" }, "node_modules"),
  };
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, copy] of Object.entries(contenders)) {
      mkdirSync(path);
      execFileSync("sync");
      const start = performance.now();
      await copy();
      if (round > 0) times[name].push(performance.now() - start);
      rmSync(path, { recursive: true });
    }
  }
  const MB = Number.parseInt(execFileSync("du", ["-sm", source], { encoding: "utf8" }), 10);
  await world.close();
  const median = (values) => Math.round(values.sort((a, b) => a - b)[values.length >> 1]);
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, { MB, ms: median(values) }]));
}
