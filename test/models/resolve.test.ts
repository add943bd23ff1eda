import assert from "node:assert/strict";
import { test } from "node:test";
import { createWorld, provider } from "../support/world.ts";

export const providerExtension = (name, origin, id) => `export default (pi) => pi.registerProvider("${name}", {
  baseUrl: "${origin}/v1", apiKey: "key", api: "openai-completions",
  models: [{ id: "${id}", name: "${id}", reasoning: false, input: ["text"], contextWindow: 32768, maxTokens: 4096,
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } }] });`;

test("a name matches exactly or not at all", async (t) => {
  const cases = {
    "one/org/coder:7b": "one/org/coder:7b",
    "org/coder:7b": "one/org/coder:7b",
    qwen: "one/qwen:latest",
    fast: "mock/fast",
    "one/fast": "one/fast",
    "odd:high": "one/odd:high",
    inherit: "mock/parent",
    twin: /MODEL_NOT_FOUND.*ambiguous.*one\/twin, two\/twin/,
    qwe: /MODEL_NOT_FOUND/,
    Fast: /MODEL_NOT_FOUND.*mock\/fast/,
    "mock/unknown": /MODEL_NOT_FOUND/,
    sonnet: /MODEL_NOT_FOUND/,
    "keyless/locked": /AUTH_FAILED.*\/login keyless/,
  };
  const world = await createWorld(t);
  const { origin } = world.server;
  const ids = (...names) => names.map((id) => ({ id }));
  world.providers({
    one: provider(origin, ids("org/coder:7b", "qwen:latest", "qwen-coder", "fast", "twin", "odd:high")),
    two: provider(origin, ids("twin")),
    keyless: { ...provider(origin, ids("locked")), apiKey: undefined },
  });
  const asks = Object.keys(cases).map((model, index) => {
    world.role(`r${index}`, { model });
    return world.ask(`r${index}`, "ok");
  });
  const results = await world.start().delegate(...asks);

  for (const [index, expected] of Object.values(cases).entries()) {
    const sent = world.server.seen(asks[index].task).map(({ body }) => body.model);
    if (typeof expected === "string") {
      assert.deepEqual([results[index].details.model, sent], [expected, [expected.replace(/^\w+\//, "")]]);
    } else {
      assert.match(results[index].text, expected);
      assert.deepEqual(sent, []);
    }
  }
});

test("a role's own model and level beat the settings", async (t) => {
  const world = await createWorld(t, {
    settings: { model: "deep", thinking: "low" },
    roles: { a: {}, b: { thinking: "medium" }, c: { model: "parent:high" } },
  });
  const asks = ["a", "b", "c"].map((name) => world.ask(name, "ok"));
  await world.start().delegate(...asks);
  const sent = asks
    .map(({ task }) => world.server.seen(task)[0].body)
    .map((body) => `${body.model} ${body.reasoning_effort}`);
  assert.deepEqual(sent, ["deep low", "deep medium", "parent high"]);
});

test("the settings can name a model of the user's own provider extension", async (t) => {
  const world = await createWorld(t, {
    settings: { model: "qwen-coder:latest", extensions: ["~/.pi/agent/extensions/ollama.ts"] },
  });
  world.write(
    "~/.pi/agent/extensions/ollama.ts",
    providerExtension("ollama", world.server.origin, "qwen-coder:latest"),
  );
  const [{ text, details }] = await world.start().delegate(world.ask("scout", "found"));
  assert.deepEqual([text, details.model], ["found", "ollama/qwen-coder:latest"]);
});
