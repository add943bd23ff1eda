import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { ROOT } from "../support/pi.ts";
import { createWorld } from "../support/world.ts";

const BUNDLED = ["architect", "code-reviewer", "researcher", "scout", "sme", "worker"];

async function offered(world, pi) {
  const key = world.server.script("hi");
  await pi.prompt(key);
  const [{ system, body, tools }] = world.server.seen(key);
  const schema = body.tools.find((tool) => tool.function.name === "subagent")?.function.parameters;
  return { system, tools, schema, bytes: JSON.stringify([system, body.tools]) };
}

test("the tool and the prompt follow the roles, and stay the same byte for byte while those do", async (t) => {
  const world = await createWorld(t);
  const pi = world.start();
  const first = await offered(world, pi);
  assert.deepEqual(first.tools, ["read", "bash", "edit", "write", "subagent"]);
  assert.deepEqual(first.schema, {
    type: "object",
    required: ["agent", "task"],
    properties: { agent: { type: "string", enum: BUNDLED }, task: { type: "string" } },
  });
  for (const name of BUNDLED) assert.match(first.system, new RegExp(`^${name}: .+$`, "m"));
  assert.equal((await offered(world, pi)).bytes, first.bytes);

  const file = world.role("poet", { description: "writes verse" });
  const added = await offered(world, pi);
  assert.ok(added.schema.properties.agent.enum.includes("poet"));
  assert.match(added.system, /^poet: writes verse$/m);

  world.role("poet", { description: "writes haiku" });
  assert.match((await offered(world, pi)).system, /^poet: writes haiku$/m);

  rmSync(file);
  assert.equal((await offered(world, pi)).bytes, first.bytes);
});

test("with no roles there is no tool, until one appears", async (t) => {
  const world = await createWorld(t, { settings: { bundledRoles: false } });
  const pi = world.start();
  const none = await offered(world, pi);
  assert.equal(none.schema, undefined);
  assert.doesNotMatch(none.system, /<subagents>/);

  const file = world.role("poet", { description: "writes verse" });
  assert.deepEqual((await offered(world, pi)).schema.properties.agent.enum, ["poet"]);
  rmSync(file);
  assert.equal((await offered(world, pi)).bytes, none.bytes);
});

test("bundledRoles keeps the roles that it names, also when another extension replaces the prompt", async (t) => {
  const world = await createWorld(t, { settings: { bundledRoles: ["scout", "sme"] } });
  const replacer = world.write(
    "replace.ts",
    `export default (pi) => pi.on("before_agent_start", () => ({ systemPrompt: "Mine." }));`,
  );
  const { schema, system } = await offered(world, world.start(["-e", replacer]));
  assert.deepEqual(schema.properties.agent.enum, ["scout", "sme"]);
  assert.match(system, /^Mine\.\s+<subagents>\nscout: /);
});

test("a parent that is started without the tool gets no list of roles", async (t) => {
  const world = await createWorld(t);
  const { system, tools } = await offered(world, world.start(["--tools", "read"]));
  assert.deepEqual(tools, ["read"]);
  assert.doesNotMatch(system, /scout/);
});

test("pi install and pi list take the checkout", async (t) => {
  const world = await createWorld(t, { pi: { packages: [] } });
  assert.equal((await world.run(["install", ROOT])).exitCode, 0);
  assert.ok((await world.run(["list"])).stdout.includes(ROOT));
  assert.ok((await offered(world, world.start())).schema);
});

test("beside another extension's subagent tool, Pi starts, and the user gets one line", async (t) => {
  const other = `export default (pi) => pi.registerTool({ name: "subagent", label: "x", description: "Theirs.",
    parameters: { type: "object", properties: {} }, execute: async () => ({ content: [] }) });`;
  const world = await createWorld(t, { files: { "~/.pi/agent/extensions/other.ts": other } });
  const { stderr, exitCode } = await world.run(["-p", "One.", "Two."]);
  assert.match(stderr, /^pi-subagent: \S+other\.ts already has a `subagent` tool, so this one is off\..*$/);
  const { system, body } = world.server.requests.at(-1);
  assert.deepEqual(
    [exitCode, system.includes("<subagents>"), body.tools.at(-1).function.description],
    [0, false, "Theirs."],
  );
});
