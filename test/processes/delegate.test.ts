import assert from "node:assert/strict";
import { test } from "node:test";
import { call, freePort, gate, HANG } from "../support/model-server.ts";
import { ROOT } from "../support/pi.ts";
import { createWorld, provider, role } from "../support/world.ts";

test("a child works on real files, and only its final text reaches the parent", async (t) => {
  const world = await createWorld(t, {
    roles: { finder: role({ model: "deep", thinking: "high", tools: "read, grep" }, "You are the finder.") },
    files: {
      "notes.txt": "the needle is here",
      "AGENTS.md": "Project rule.",
      "~/.pi/agent/SYSTEM.md": "Parent's own prompt.",
      "~/.pi/agent/APPEND_SYSTEM.md": "Always delegate.",
    },
  });
  const work = { text: "Chatter.", thinking: "Private thought.", ...call("grep", { pattern: "needle" }) };
  const ask = world.ask("finder", work, { thinking: "Private thought.", text: "notes.txt:1" });
  const pi = world.start();
  await pi.prompt("Earlier history.");
  const [result] = await pi.delegate(ask);

  assert.equal(result.text, "notes.txt:1");
  assert.equal(result.isError, false);
  assert.deepEqual(Object.keys(result.details), ["run", "role", "model", "turns", "usage", "seconds"]);
  assert.deepEqual([result.details.role, result.details.model, result.details.turns], ["finder", "mock/deep", 2]);

  const [first, second] = world.server.seen(ask.task);
  assert.deepEqual([first.body.model, first.body.reasoning_effort, first.tools], ["deep", "high", ["read", "grep"]]);
  assert.deepEqual(first.users, [ask.task]);
  assert.match(first.system, /You are the finder\..*Project rule\./s);
  assert.doesNotMatch(first.system, /Parent's own|Always delegate|Pi documentation/);
  assert.match(second.results[0], /the needle is here/);
  assert.doesNotMatch(JSON.stringify(world.server.requests.at(-1).body), /Chatter|Private thought|needle/);
});

test("a role's keys shape its child, which can never delegate", async (t) => {
  const tool = (name) =>
    `export default (pi) => pi.registerTool({ name: "${name}", label: "", description: "d", parameters: { type: "object" }, execute: async () => ({ content: [] }) });`;
  const marker = (text) =>
    `export default (pi) => pi.on("before_agent_start", (e) => { e.systemPromptOptions.sections.${text} = "on"; });`;
  const world = await createWorld(t, {
    roles: {
      plain: {},
      bare: { tools: [], contextFiles: false },
      extended: { tools: ["own", "subagent"], extensions: ["../own.ts", ROOT] },
    },
    settings: { extensions: ["~/shared.ts"] },
    files: {
      "AGENTS.md": "Project rule.",
      "~/.pi/agent/own.ts": tool("own"),
      "~/shared.ts": marker("shared"),
      "~/.pi/agent/extensions/unlisted.ts": marker("unlisted"),
    },
  });
  const asks = ["plain", "bare", "extended", "sme", "code-reviewer"].map((name) => world.ask(name, "ok"));
  await world.start(["--thinking", "low"]).delegate(...asks);
  const [plain, bare, extended, sme, reviewer] = asks.map(({ task }) => world.server.seen(task)[0]);

  assert.deepEqual(plain.tools, ["read", "bash", "edit", "write"]);
  assert.deepEqual([plain.body.model, plain.body.reasoning_effort], ["parent", "low"]);
  assert.match(plain.system, /<rules>.*edit.*<shared>/s);
  assert.doesNotMatch(plain.system, /<unlisted>|PI_\*/);
  assert.deepEqual([bare.tools, sme.tools, extended.tools], [[], [], ["own"]]);
  assert.doesNotMatch(bare.system, /Project rule/);
  assert.deepEqual(reviewer.tools.toSorted(), ["find", "git_diff", "grep", "ls", "read"]);
});

test("calls of one turn run side by side, and each failure has its code and leaves the others alone", async (t) => {
  const dead = `http://127.0.0.1:${await freePort()}`;
  const world = await createWorld(t, {
    providers: { dead: provider(dead, [{ id: "gone" }]) },
    roles: { offline: { model: "dead/gone" }, lost: { model: "fas" }, crashing: { extensions: "~/crash.ts" } },
    files: { "~/crash.ts": `export default () => { console.error("out of cheese"); process.exit(3); };` },
  });
  const [left, right] = [gate(), gate()];
  const meet = (mine, other) => () => {
    mine.open();
    return other.then(() => "met");
  };
  const results = await world
    .start()
    .delegate(
      world.ask("sme", meet(left, right)),
      world.ask("sme", meet(right, left)),
      world.ask("offline"),
      world.ask("lost"),
      world.ask("crashing"),
      world.ask("nobody"),
      world.ask("sme", { status: 401, error: "bad key" }),
      world.ask("sme", { status: 400, error: "grammar too deep" }),
      world.ask("sme", { status: 404, error: "model 'parent' not found" }),
      world.ask("sme", ""),
    );

  const expected = [
    /^met$/,
    /^met$/,
    new RegExp(`^\\[SERVER_UNREACHABLE\\] offline on dead/gone: connection refused at ${dead}\\. Start`),
    /^\[MODEL_NOT_FOUND\] lost on fas: .* nearest are mock\/fast/,
    /^\[CHILD_CRASHED\] crashing on mock\/parent: the child exited with code 3 .*out of cheese/,
    /^\[BAD_CALL\] nobody: there is no such role\. The roles are: architect, /,
    /^\[AUTH_FAILED\] sme on mock\/parent: .*bad key/,
    /^\[PROVIDER_ERROR\] sme on mock\/parent: .*grammar too deep/,
    /^\[MODEL_NOT_FOUND\] sme on mock\/parent: the server doesn't have it/,
    /^\[NO_ANSWER\] sme on mock\/parent: it wrote nothing/,
  ];
  for (const [index, pattern] of expected.entries()) {
    const { text, isError, details } = results[index];
    assert.match(text, pattern);
    assert.equal(isError, index > 1);
    if (isError) assert.ok(text.startsWith(`[${details.error.code}]`) && text.endsWith(details.error.message));
  }
});

test("Esc stops the child", async (t) => {
  const world = await createWorld(t);
  const pi = world.start();
  const ask = world.ask("scout", { text: "So far: a.ts", ...call("ls") }, HANG);
  const results = pi.delegate(ask);
  await world.server.until(() => world.server.seen(ask.task).length === 2);
  assert.equal(world.children().length, 1);
  await pi.send({ type: "abort" });

  const [{ text }] = await results;
  assert.equal(text, "[ABORTED] scout on mock/parent: the user stopped it.\n\nPartial answer:\nSo far: a.ts");
  assert.deepEqual(world.leftovers(), []);
});
