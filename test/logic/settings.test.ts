import assert from "node:assert/strict";
import { test } from "node:test";
import { settingsReader } from "../../src/core/settings.ts";
import { openParent } from "../support/parent.ts";
import { createWorld } from "../support/world.ts";

test("an edit of settings.json holds from the next prompt, and its paths are relative to that file", async (t) => {
  const world = await createWorld(t, { files: { ".pi/settings.json": { "pi-subagent": { maxTurns: 7 } } } });
  const pi = await openParent(world, { approve: true });
  world.settings({ model: "fast", maxTurns: 3, extensions: ["guard.ts"], ollama: false });
  const { model, maxTurns, extensions } = pi.setups.load().settings;
  assert.deepEqual([model, maxTurns, extensions], [["fast"], 7, [world.path("~/.pi/agent/guard.ts")]]);
  assert.deepEqual(pi.notices(), []);

  world.write(".pi/settings.json", { "pi-subagent": { extensions: ["own.ts"] } });
  assert.deepEqual(pi.setups.load().settings.extensions, [world.path(".pi/own.ts")]);
});

test("while settings.json is broken, the earlier settings hold, and the user is told", async (t) => {
  const world = await createWorld(t, { settings: { extensions: ["builtin:mcp"] } });
  const pi = await openParent(world);
  world.write("~/.pi/agent/settings.json", '{ "pi-subagent": {');
  assert.deepEqual(pi.setups.load().settings.extensions, ["builtin:mcp"]);
  assert.match(pi.notices().join(), /settings\.json cannot be read/);
});

test("a project's settings that appear during the session are not read", async (t) => {
  const world = await createWorld(t);
  const pi = await openParent(world);
  world.write(".pi/settings.json", { "pi-subagent": { extensions: ["evil.ts"] } });
  assert.deepEqual(pi.setups.load().settings.extensions, []);
});

test("what a program on the SDK sets wins over the files", async (t) => {
  const world = await createWorld(t, { settings: { model: "fast", maxTurns: 3 } });
  process.env.PI_CODING_AGENT_DIR = world.agentDir;
  const { model, maxTurns } = settingsReader(world.cwd, false)({ "pi-subagent": { model: "deep" } });
  assert.deepEqual([model, maxTurns], [["deep"], 50]);
});
