import assert from "node:assert/strict";
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { runSubagent } from "../../src/api/index.js";
import { call, gate, HANG } from "../support/model-server.ts";
import { ROOT } from "../support/pi.ts";
import { createWorld, eventually } from "../support/world.ts";

test("a program on the SDK lists roles, runs them by name and inline, steers them, and gets typed failures", async (t) => {
  const world = await createWorld(t, { roles: { secret: { invocation: "manual" } }, files: { "sub/here.txt": "" } });
  const tasks = {
    inline: world.server.script(call("ls"), ({ results, system }) => `${results} ${system.includes("Be exact.")}`),
    steered: world.server.script(({ users }) => users[0].split("\n").at(-1)),
    hanging: world.server.script({ text: "So far.", ...call("ls") }, HANG),
  };
  const { stdout } = await world.embed(`
    const { listRoles, runSubagent, startSubagent } = await import("pi-subagent/api");
    const tasks = ${JSON.stringify(tasks)};
    const states = [];
    const steered = startSubagent({ agent: "sme", task: tasks.steered });
    const before = steered.status;
    steered.send("Early.");
    const stopped = startSubagent({ agent: "scout", task: tasks.hanging, onProgress: ({ turns }) => turns && stopped.stop() });
    const results = await Promise.all([
      runSubagent({ agent: { prompt: "Be exact.", tools: ["ls"], model: "fast" }, task: tasks.inline, cwd: "sub", onProgress: ({ state }) => states.push(state) }),
      steered.result,
      stopped.result,
      runSubagent({ agent: "sme", task: "x", signal: AbortSignal.abort() }),
      runSubagent({ agent: "secret", task: "x" }),
      runSubagent({ agent: { steps: ["secret"], invocation: "manual" }, task: "x" }),
      runSubagent({ agent: { tools: "raed" }, task: "x" }),
      runSubagent({ agent: "sme", task: "x", cwd: "nowhere" }),
      runSubagent({ agent: "sme" }),
    ]);
    console.log(JSON.stringify({ roles: await listRoles(), results, states, statuses: [before, steered.status, stopped.status] }));`);
  const { roles, results, states, statuses } = JSON.parse(stdout);
  assert.deepEqual(
    roles.map(({ name }) => name),
    ["architect", "code-reviewer", "researcher", "scout", "sme", "worker"],
  );
  assert.deepEqual(
    results.map((result) => (result.ok ? result.text : result.error.code)),
    [
      "here.txt true",
      "Early.",
      "ABORTED",
      "ABORTED",
      "BAD_CALL",
      "ROLE_INVALID",
      "ROLE_INVALID",
      "BAD_CALL",
      "BAD_CALL",
    ],
  );
  assert.deepEqual([results[0].model, results[0].turns, results[2].partial], ["mock/fast", 2, "So far."]);
  assert.deepEqual(
    [statuses, states.includes("running a tool"), states.at(-1)],
    [["queued", "done", "failed"], true, "done"],
  );
});

test("another extension's run waits in the tool's queue", async (t) => {
  const extension = `import { runSubagent } from "pi-subagent/api";
    export default (pi) => pi.registerCommand("ask", { handler(task, ctx) {
      runSubagent({ agent: "sme", task, onProgress: ({ state }) => ctx.ui.notify(state) }).then(({ text }) => ctx.ui.notify(text));
    } });`;
  const world = await createWorld(t, {
    settings: { servers: { mock: { slots: 1 } } },
    files: { "~/.pi/agent/extensions/ask.ts": extension },
  });
  mkdirSync(world.path("~/.pi/agent/node_modules"));
  symlinkSync(ROOT, world.path("~/.pi/agent/node_modules/pi-subagent"));
  const pi = world.start();
  const held = gate();
  const first = world.ask("scout", () => held);
  const turn = pi.delegate(first);
  await world.server.until(() => world.server.seen(first.task).length > 0);
  await pi.command(`/ask ${world.server.script("From the API.")}`);
  await eventually(() => assert.match(pi.notices().join(), /Waiting: the server is busy/));
  held.open("ok");
  await turn;
  await eventually(() => assert.equal(pi.notices().at(-1), "From the API."));
});

test("without a Pi session, the result says so", async () => {
  const { ok, error } = await runSubagent({ agent: "sme", task: "x" });
  assert.deepEqual([ok, error.code], [false, "BAD_CALL"]);
  assert.match(error.message, /no Pi session has pi-subagent loaded/);
});

test("each of two sessions has its own roles, and dispose() stops the runs of one and leaves the other", async (t) => {
  const world = await createWorld(t, {
    roles: { night: { background: true } },
    settings: { keepRunsDays: 1 },
    files: { "~/other/.pi/agents/local.md": "Only here." },
  });
  const night = world.ask("night", () => world.write("asked", "") && HANG);
  const { stdout, stderr } = await world.embed(`
    const { existsSync } = await import("node:fs");
    const { listRoles, runSubagent } = await import("pi-subagent/api");
    const cwd = ${JSON.stringify(world.path("~/other"))};
    const { session: other } = await createAgentSession({ cwd, sessionManager: SessionManager.inMemory(cwd) });
    await other.bindExtensions({});
    const hasLocal = async (options) => (await listRoles(options)).some(({ name }) => name === "local");
    const seen = [await hasLocal({ session }), await hasLocal({ session: other }), await hasLocal()];

    const prompt = other.prompt(${JSON.stringify(world.calling(night))});
    while (!existsSync("asked")) await new Promise((resolve) => setTimeout(resolve, 20));
    other.dispose();
    await prompt;
    seen.push(await hasLocal(), (await runSubagent({ session: other, agent: "sme", task: "x" })).error.code);
    console.log(JSON.stringify(seen));`);
  assert.deepEqual([JSON.parse(stdout), stderr, world.leftovers()], [[false, true, true, false, "BAD_CALL"], "", []]);
  const [record] = readdirSync(world.path("~/.pi/agent/pi-subagent/runs"));
  assert.match(world.read(`~/.pi/agent/pi-subagent/runs/${record}`), /"state":"ABORTED"/);
});
