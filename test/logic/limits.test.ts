import assert from "node:assert/strict";
import { test } from "node:test";
import { supervise } from "../../src/kernel/process/supervise.ts";
import { call, gate } from "../support/model-server.ts";
import { openParent } from "../support/parent.ts";
import { createWorld } from "../support/world.ts";

test("a child that gets nothing new is warned and then stopped, and one that gets new results works on", async (t) => {
  const world = await createWorld(t, { files: { a: "a", b: "b" } });
  const [a, b] = [call("read", { path: "a" }), call("read", { path: "b" })];
  const same = world.ask("scout", a);
  const circling = world.ask("scout", ({ results }) => (results.length % 2 ? a : b));
  const heeding = world.ask("scout", ({ last }) => (last.includes("repeating") ? "heeded" : a));
  const polling = world.ask("worker", ({ results }) =>
    results.length < 12 ? call("bash", { command: "echo >> log; wc -l log" }) : "polled",
  );
  const results = await (await openParent(world)).delegate(same, circling, heeding, polling);

  assert.deepEqual(
    results.map(({ code, text }) => code ?? text),
    ["LOOP", "LOOP", "heeded", "polled\n\nChanged: log"],
  );
  for (const { task } of [same, circling]) {
    assert.ok(world.server.seen(task).length <= 10);
    assert.match(world.server.seen(task).at(-1).results.join(), /repeating the same call/);
  }
});

test("at maxTurns the child gets one last turn, with the same prompt but no calls, which is the partial answer", async (t) => {
  const world = await createWorld(t, { settings: { maxTurns: 2 } });
  const busy = ({ results }) => ({ text: "Chatter.", ...call("ls", { limit: results.length + 1 }) });
  const obedient = world.ask("scout", busy, busy, "I found half.");
  const stubborn = world.ask("scout", busy);
  const inTime = world.ask("scout", busy, "Just in time.");
  const results = await (await openParent(world)).delegate(obedient, stubborn, inTime);

  assert.match(results[0].text, /^\[TURN_LIMIT\].*2 turns.*\n\nPartial answer:\nI found half\.$/);
  assert.deepEqual(
    world.server.seen(obedient.task).map(({ tools, body }) => `${tools.length} ${body.tool_choice}`),
    ["5 undefined", "5 undefined", "5 none"],
  );
  assert.deepEqual([results[1].code, world.server.seen(stubborn.task).length], ["TURN_LIMIT", 3]);
  assert.equal(results[2].text, "Just in time.");
});

test("half an hour without a sign of life is TIMEOUT, and retries against a busy server are no such sign", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const exit = gate();
  const child = {
    ended: exit,
    stop: () => exit.open({}),
    start: (_config, onEvent) => Object.assign(child, { onEvent }),
  };
  const controls = { signal: new AbortController().signal, inbox: [], onMessage: () => () => {} };
  const ending = supervise(child, { task: "Go." }, undefined, controls, []);
  t.mock.timers.tick(29 * 60_000);
  child.onEvent({ type: "auto_retry_start" });
  t.mock.timers.tick(60_000);
  assert.match((await ending).stopped.message, /nothing happened for 30 minutes/);
});
