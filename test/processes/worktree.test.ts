import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { call, HANG } from "../support/model-server.ts";
import { createWorld } from "../support/world.ts";

const roles = { apart: { worktree: true } };
const shell = (command) => call("bash", { command });
const worktrees = (world) => world.git("worktree", "list").trim().split("\n").length - 1;

test("work outlives an abort, a killed parent and /subagents clean; an unchanged worktree does not", async (t) => {
  const world = await createWorld(t, { roles, files: { ".gitignore": "*.log" } });
  world.commit();
  const hanging = async (pi, ...commands) => {
    const asks = commands.map((command) => world.ask("apart", shell(command), HANG));
    const results = pi.delegate(...asks).catch(() => {});
    await world.server.until(() => asks.every(({ task }) => world.server.seen(task).length === 2));
    return { results };
  };
  const [killed, pi] = [world.start(), world.start()];
  const [, { results }] = await Promise.all([
    hanging(killed, "true", "touch work", "touch work.log"),
    hanging(pi, "touch draft"),
  ]);
  assert.match(await pi.command("/subagents clean"), /unchanged worktrees 0\.$/);
  await pi.send({ type: "abort" });
  assert.match((await results)[0].text, /^\[ABORTED\].*\nWorktree: .*draft.*\nApply: /s);

  killed.process.kill("SIGKILL");
  await killed.exited;
  const [summary, ...kept] = (await pi.command("/subagents clean")).split("\n");
  assert.match(summary, /unchanged worktrees 1/);
  const work = kept.flatMap((line) => readdirSync(line.split(": ")[1]).filter((name) => !name.startsWith(".")));
  assert.deepEqual([work.sort(), worktrees(world)], [["draft", "work", "work.log"], 3]);
});
