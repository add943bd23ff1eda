import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call, HANG } from "../support/model-server.ts";
import { worktreesOf } from "../support/repository.ts";
import { createWorld } from "../support/world.ts";

const roles = { apart: { worktree: true } };
const shell = (command) => call("bash", { command });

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
  assert.deepEqual([work.sort(), worktreesOf(world).length], [["draft", "work", "work.log"], 3]);
});

test("`clean` removes the copy of uncommitted files that a killed Pi has left, and not that of a running one", async (t) => {
  const world = await createWorld(t);
  world.commit();
  world.write("prod.env", "KEY=1\n");
  const [killed, pi] = [world.start(), world.start()];
  const ask = world.ask("worker", HANG);
  killed.delegate(ask).catch(() => {});
  await world.server.until(() => world.server.seen(ask.task).length === 1);
  const copies = () => readdirSync(world.tmp).filter((name) => name.startsWith(`pi-subagent-${killed.process.pid}-`));
  const before = copies();
  await pi.command("/subagents clean");
  assert.ok(before.length > 0);
  assert.deepEqual(copies(), before);

  killed.process.kill("SIGKILL");
  await killed.exited;
  await pi.command("/subagents clean");
  assert.deepEqual(copies(), []);
});

test("in a worktree, a child has the parent's rules and Pi files, also those that git ignores or that lie above", async (t) => {
  const files = { ".gitignore": "AGENTS.md\n.pi/\n", "AGENTS.md": "Ignored rule.", "../AGENTS.md": "Outer rule." };
  const world = await createWorld(t, { roles, files: { ...files, ".pi/mcp.json": { mcpServers: {} } } });
  world.commit();
  const ask = world.ask("apart", shell("cat .pi/mcp.json AGENTS.md"), ({ results }) => results[0]);
  const [{ text }] = await world.start().delegate(ask);
  assert.equal(text, '{"mcpServers":{}}Ignored rule.\n\nNo file changed.');
  assert.match(world.server.seen(ask.task)[0].system, /Outer rule\..*worktrees\/\w+\/AGENTS\.md.*Ignored rule\./s);
});

test("after the project is renamed, its work lands by the Apply line, and is undone in Pi", async (t) => {
  const world = await createWorld(t, { roles });
  world.commit();
  const first = world.start();
  const [{ text, details }] = await first.delegate(world.ask("apart", shell("echo x >b"), "Done."));
  await first.quit();
  const rename = (name) => {
    renameSync(world.cwd, join(world.root, name));
    world.cwd = join(world.root, name);
  };
  const apply = (cwd) =>
    spawnSync(/\nApply: (.*)/.exec(text)[1], { cwd, env: world.env, shell: true, encoding: "utf8" });
  rename("second");
  assert.match(
    apply(world.home).stderr,
    /no longer exists\. If you have moved the project, run this in its new folder/,
  );
  assert.match(apply(world.cwd).stdout, /^Applied:/);
  assert.equal(world.read("b"), "x\n");
  rename("third");
  assert.match(await world.start().command(`/subagents undo ${details.run}`), /^Undone: b\./);
  assert.deepEqual(readdirSync(world.cwd), [".git"]);
});
