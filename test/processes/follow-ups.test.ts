import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { call, HANG } from "../support/model-server.ts";
import { createWorld } from "../support/world.ts";

const offered = ({ server }) =>
  Object.keys(
    server.requests.at(-1).body.tools.find((tool) => tool.function.name === "subagent").function.parameters.properties,
  );

test("the schema has only the listed options, and `resume` once a role may ask; the parent answers a question", async (t) => {
  const world = await createWorld(t, { settings: { callOptions: ["background"] }, files: { "src/a.txt": "" } });
  const pi = world.start(["--no-session"]);
  const narrowed = world.ask("worker", ({ tools, system }) => `${tools} ${/project\S*/.exec(system)}`);
  const [result] = await pi.delegate({ ...narrowed, tools: ["read"], cwd: "src", model: "fast" });
  assert.equal(result.text, "read project/src\n\n[Ignored in the call: model.]");
  assert.deepEqual(offered(world), ["agent", "task", "background"]);

  world.role("asker", { tools: "ask_parent" });
  const [asked] = await pi.delegate(world.ask("asker", call("ask_parent", { question: "Which port?" })));
  assert.deepEqual([asked.isError, asked.code, offered(world).at(-1)], [true, "QUESTION", "resume"]);
  const answer = world.ask("asker", ({ results }) => results[0]);
  assert.match((await pi.delegate({ ...answer, resume: asked.details.run }))[0].text, /^Asked\./);
  assert.match((await pi.delegate({ ...world.ask("sme", HANG), background: true }))[0].text, /^Started as run/);

  await pi.quit();
  assert.deepEqual(
    readdirSync(world.path("~/.pi/agent/pi-subagent/follow-ups")),
    [".gitignore"],
    "an unsaved parent leaves none",
  );
});

test("a run that timed out in a command goes on in another Pi, with /sub <run>", async (t) => {
  const world = await createWorld(t);
  const task = world.server.script(call("bash", { command: "echo found" }), call("bash", { command: "sleep 600" }));
  const { stderr } = await world.run(["-p", `/sub --timeout 8 worker ${task}`]);
  const [, run] = /^\[TIMEOUT\].*To go on: \/sub (\w{8})/s.exec(stderr);
  const again = world.server.script(({ results }) => `${results.length} ${results[0]}`);
  assert.equal((await world.run(["-p", `/sub ${run} ${again}`])).stdout, "2 found");
});

test("the code API has the options, and continues a run", async (t) => {
  const world = await createWorld(t);
  const first = world.server.script(call("ask_parent", { question: "Which?" }));
  const second = world.server.script(({ body, tools }) => `${body.model} ${tools}`);
  const { stdout } = await world.embed(`
    const { runSubagent } = await import("pi-subagent/api");
    const agent = { tools: ["read", "bash", "ask_parent"] };
    const asked = await runSubagent({ agent, task: "${first}", model: "fast", tools: ["read", "ask_parent"] });
    const done = await runSubagent({ resume: asked.run, task: "${second}" });
    console.log(asked.error.code, asked.error.message, done.text);`);
  assert.equal(stdout, "QUESTION Which? fast read,ask_parent");
});
