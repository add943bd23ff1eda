import assert from "node:assert/strict";
import { test } from "node:test";
import { fakeOllama, say } from "../support/fake-ollama.ts";
import { HANG } from "../support/model-server.ts";
import { createWorld, eventually, provider } from "../support/world.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const MODELS = {
  "able:8b": ["completion", "tools", "thinking", "vision"],
  "plain:latest": ["completion"],
  "embed:latest": ["embedding"],
};

async function setUp(t, options = {}) {
  const ollama = await fakeOllama(t, { ...MODELS });
  return [await createWorld(t, { ...options, env: { OLLAMA_HOST: ollama.origin, ...options.env } }), ollama];
}

const listed = async (pi) =>
  (await pi.send({ type: "get_available_models" })).models.filter(({ provider }) => provider === "ollama-native");

test("the models are listed by their capabilities, and described once", async (t) => {
  const [world, ollama] = await setUp(t);
  ollama.loaded = [{ name: "able:8b", digest: "able:8b", context_length: 131_072 }];
  const facts = ({ id, contextWindow, reasoning, input }) => [id, contextWindow, reasoning, input.join()];
  assert.deepEqual((await listed(world.start())).map(facts), [
    ["able:8b", 131_072, true, "text,image"],
    ["plain:latest", 65_536, false, "text"],
  ]);

  world.settings({ ollama: { contextWindow: { plain: 1_000_000 } } });
  world.env.OLLAMA_CONTEXT_LENGTH = '"9000"';
  assert.deepEqual(
    (await listed(world.start())).map(({ contextWindow }) => contextWindow),
    [9000, 262_144],
  );
  assert.equal(ollama.paths.filter((path) => path === "/api/show").length, 3);

  world.settings({ ollama: false });
  ollama.paths.length = 0;
  assert.deepEqual([await listed(world.start()), ollama.paths], [[], []]);
});

test("the parent gets thinking, text, tool calls, images and usage, and hears once of a spill", async (t) => {
  const [world, ollama] = await setUp(t, {
    settings: { ollama: { keepAlive: "-1" } },
    files: { "dot.png": Buffer.from(PIXEL, "base64") },
  });
  ollama.loaded = [{ name: "able:8b", size: 10, size_vram: 7 }];
  const read = { id: "c1", function: { name: "read", arguments: { path: "dot.png" } } };
  ollama.replies.push(
    [{ message: { thinking: "Hm." } }, { message: { tool_calls: [read] } }, { done: true, done_reason: "stop" }],
    say("一个点 👍", { prompt_eval_count: 30, eval_count: 4 }),
  );
  const pi = world.start(["--model", "able:8b", "--thinking", "high"]);
  await pi.prompt("Look.");

  const [first, second] = pi.messages("assistant");
  assert.deepEqual([first.stopReason, first.content[0].thinking], ["toolUse", "Hm."]);
  assert.deepEqual([second.text, second.usage.input, second.usage.output], ["一个点 👍", 30, 4]);
  const { messages, think, truncate, shift, keep_alive, options } = ollama.chats[1];
  assert.deepEqual([think, truncate, shift, keep_alive, options], ["high", false, false, -1, { num_ctx: 65_536 }]);
  assert.deepEqual(
    messages.map(({ role }) => role),
    ["system", "user", "assistant", "tool"],
  );
  assert.deepEqual([messages[2].tool_calls, messages[3].tool_call_id, messages[3].images.length], [[read], "c1", 1]);

  await pi.send({ type: "set_model", provider: "ollama-native", modelId: "plain:latest" });
  await pi.prompt("And you?");
  const plain = ollama.chats[2];
  assert.deepEqual([plain.think, plain.tools, plain.messages[3].images], [false, [], undefined]);
  assert.equal(pi.notices().filter((text) => text.includes("Lower the setting `ollama.contextWindow`")).length, 1);
});

test("a request is aborted before its headers, a broken stream is not retried, and a busy server is", async (t) => {
  const [world, ollama] = await setUp(t);
  ollama.replies.push(HANG, [{ message: { content: "a a a" } }], { status: 503, body: "<html>busy</html>" });
  const pi = world.start(["--model", "ollama-native/plain:latest"]);
  await pi.send({ type: "prompt", message: "one" });
  await eventually(() => assert.equal(ollama.chats.length, 1));
  await pi.send({ type: "abort" });
  await ollama.chats[0].closed;
  await pi.prompt("two");
  await pi.prompt("three");
  assert.deepEqual(
    pi.messages("assistant").map(({ stopReason }) => stopReason),
    ["aborted", "error", "error", "stop"],
  );
  assert.equal(pi.stderr, "");
});

test("a child runs on a model pulled a moment ago, with the parent's context size and the role's temperature", async (t) => {
  const [world, ollama] = await setUp(t, {
    roles: {
      fresh: { model: "ollama/new", temperature: 0.2 },
      absent: { model: "qwen3:4b" },
      handless: { model: "plain" },
    },
  });
  const pi = world.start();
  await pi.prompt("hello");
  ollama.models["new:latest"] = ["completion", "tools"];
  const [fresh, absent, handless] = await pi.delegate(
    ...["fresh", "absent", "handless"].map((agent) => ({ agent, task: "Go." })),
  );

  assert.deepEqual([fresh.text, fresh.details.model], ["ok", "ollama-native/new:latest"]);
  assert.deepEqual(
    ollama.chats.map(({ options }) => options),
    [{ num_ctx: 65_536, num_predict: 32_768, temperature: 0.2 }],
  );
  assert.match(absent.text, /^\[MODEL_NOT_FOUND\].*`ollama pull qwen3:4b`/);
  assert.match(handless.text, /^\[ROLE_INVALID\].*this model cannot call any/);
  assert.ok(!ollama.paths.includes("/api/pull"));
});

test("the user's own provider is preferred, by a role and by --model", async (t) => {
  const [world, ollama] = await setUp(t, { roles: { bare: { model: "able:8b" }, named: { model: "ollama/able:8b" } } });
  world.providers({ ollama: provider(world.server.origin, [{ id: "able:8b" }]) });
  const results = await world.start().delegate(world.ask("bare", "a"), world.ask("named", "b"));
  assert.deepEqual(
    results.map(({ details }) => details.model),
    ["ollama/able:8b", "ollama/able:8b"],
  );
  for (const name of ["able:8b", "able"]) {
    assert.equal((await world.run(["-p", "--model", name, world.server.script("theirs")])).stdout, "theirs");
  }
  assert.deepEqual(ollama.chats, []);
  assert.equal((await world.run(["-p", "--model", "plain:latest", "Only ours has this one."])).stdout, "ok");
});

test("a project cannot move the host, and an Ollama that is down is named", async (t) => {
  const world = await createWorld(t, { roles: { local: { model: "ollama/able:8b" } } });
  const ollama = await fakeOllama(t, MODELS);
  world.write(".pi/settings.json", { "pi-subagent": { ollama: { host: ollama.origin } } });
  const pi = world.start(["--approve"]);
  const [{ text }] = await pi.delegate({ agent: "local", task: "Go." });
  assert.equal(
    text,
    `[SERVER_UNREACHABLE] local on ollama/able:8b: connection refused at http://${world.env.OLLAMA_HOST}. Start it with \`ollama serve\`.`,
  );
  assert.match(pi.notices().join(), /`ollama` in a project's settings.json is ignored/);
  assert.deepEqual(ollama.paths, []);
});

test("after an upgrade a model's new tools are used, a level is the nearest, and cloud models take no slot", async (t) => {
  const [world, ollama] = await setUp(t, {
    roles: {
      plain: { model: "plain" },
      levels: { model: "able:8b", thinking: "high", tools: "read" },
      switch: { model: "switch", thinking: "high", tools: "read" },
      cloud: { model: "big", tools: "read" },
    },
  });
  const pi = world.start();
  await pi.prompt("Hello.");
  ollama.version = "0.41.0";
  const thinks = ["completion", "tools", "thinking"];
  Object.assign(ollama.models, { "plain:latest": thinks, "switch:latest": thinks, "big:latest": thinks });
  ollama.extras = {
    "able:8b": { thinking: { values: [false, "low", "medium", "max"] } },
    "switch:latest": { thinking: { values: [false, true] } },
    "big:latest": { remote_host: "https://cloud.example" },
  };
  const delegate = (...agents) => pi.delegate(...agents.map((agent) => ({ agent, task: "Go." })));
  ollama.replies.push(say("ok", { prompt_eval_count: 30, prompt_eval_cached_count: 20, eval_count: 1 }));
  const [{ text, usage }] = await delegate("plain");
  assert.deepEqual([text, usage.input, usage.cacheRead, usage.totalTokens], ["ok", 10, 20, 31]);

  // Neither is answered until a local and the cloud model have both asked.
  const together = () => eventually(() => assert.ok(ollama.chats.length >= 3)).then(() => say("ok"));
  ollama.replies.push(together, together);
  await delegate("levels", "switch", "cloud");
  const sent = Object.fromEntries(ollama.chats.map((chat) => [chat.model, chat]));
  assert.deepEqual([sent["able:8b"].think, sent["switch:latest"].think], ["medium", true]);
  assert.deepEqual(
    [ollama.chats.at(-1).model, sent["big:latest"].options],
    ["switch:latest", { num_predict: 131_072 }],
  );
});

test("behind a proxy, the key and headers from models.json list the models and reach a child", async (t) => {
  const [world, ollama] = await setUp(t, { settings: { model: "ollama/able:8b" }, env: { PROXY_KEY: "secret" } });
  ollama.headers = { authorization: "Bearer secret", "x-team": "blue" };
  assert.match(
    (await world.run(["-p", "/sub sme Go."])).stderr,
    /^\[AUTH_FAILED\].*`apiKey` or `headers` in models\.json/,
  );
  world.providers({ "ollama-native": { apiKey: "$PROXY_KEY", headers: { "x-team": "blue" } } });
  const { stdout, stderr } = await world.run(["-p", "--model", "ollama-native/plain:latest", "Hello.", "/sub sme Go."]);
  assert.deepEqual(
    [stdout.split("\n")[0], stderr, ollama.chats.map(({ model }) => model)],
    ["ok", "", ["plain:latest", "able:8b"]],
  );
});
