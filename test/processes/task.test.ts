import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { createWorld, role } from "../support/world.ts";

test("any task arrives whole, and neither it nor the role's body is in a process list", async (t) => {
  const world = await createWorld(t, {
    roles: { echo: role({ tools: [], extensions: ["~/command.ts"] }, "A confidential body.") },
    files: { "~/command.ts": 'export default (pi) => pi.registerCommand("hello", { handler() {} });', notes: "x" },
  });
  const tasks = [
    "/hello there",
    "@notes",
    "--help",
    `  "$(id)" \\ \u2028 שלום 汉字 👩‍👩‍👧\r\n`,
    "confidential ".repeat(16_000),
  ];
  let listed = "";
  world.server.otherwise = () => {
    for (const pid of world.children()) {
      try {
        for (const file of ["cmdline", "environ"]) listed += readFileSync(`/proc/${pid}/${file}`, "utf8");
      } catch {} // it has just ended
    }
    return "ok";
  };
  await world.start().delegate(...tasks.map((task) => ({ agent: "echo", task })));

  const children = world.server.requests.filter(({ key }) => !key);
  assert.deepEqual(children.map(({ users }) => users[0]).sort(), tasks.toSorted());
  assert.ok(listed.includes("PI_SUBAGENT_CHILD") && !listed.includes("confidential"));
});

test("a wrong call is mended where it has one reading, and is otherwise told how to call", async (t) => {
  const world = await createWorld(t);
  const task = world.server.script(({ users }) => users[0].split("\n").at(-1));
  const results = await world
    .start()
    .delegate(
      { subagent_type: "Code_Reviewer", description: "short", prompt: task, context: ["first", "Last."] },
      { agent: "scot", task },
      { agent: "scout", task: " " },
      { task },
      { agent: "scout", task: "x".repeat(2 ** 20 + 1) },
    );
  assert.deepEqual(
    results.map(({ code, text }) => code ?? text),
    ["Last.", ...Array(4).fill("BAD_CALL")],
  );
  assert.match(results[1].text, /Did you mean `scout`\? The roles are: architect, code-reviewer/);
  assert.match(results[3].text, /\{"agent": "<role>", "task"/);
  assert.match(results[4].text, /limit is 1 MB/);
});

test("under the SDK the child is Pi, and not the user's program", async (t) => {
  const world = await createWorld(t);
  const { stdout } = await world.embed(`
    await session.prompt(${JSON.stringify(world.calling(world.ask("sme", "from a child")))});
    console.log(session.messages.find(({ role }) => role === "toolResult").content[0].text);`);
  assert.equal(stdout, "from a child");
});

test("a key given with --api-key reaches a child on that provider", async (t) => {
  const world = await createWorld(t);
  const ask = world.ask("sme", "ok");
  await world.start(["--model", "mock/parent", "--api-key", "typed-key"]).delegate(ask);
  assert.equal(world.server.seen(ask.task)[0].headers.authorization, "Bearer typed-key");
});
