// LM Studio, llama-swap and vLLM are scripted from their docs. integration/servers/ has real Ollama and llama.cpp.
import assert from "node:assert/strict";
import { test } from "node:test";
import { lookAtServer } from "../../src/models/queue.ts";
import { markOverflow } from "../../src/text/server-errors.ts";
import { call, freePort } from "../support/model-server.ts";
import { openParent } from "../support/parent.ts";
import { createWorld, provider } from "../support/world.ts";

const props = (n_ctx, total_slots) => ({ total_slots, default_generation_settings: { n_ctx } });
const SERVERS = {
  "LM Studio": {
    "/api/v1/models": {
      models: [
        { key: "fast", loaded_instances: [{ id: "fast:2", config: { context_length: 3000, parallel: 2 } }] },
        { key: "deep", loaded_instances: [] },
      ],
    },
    ...Object.fromEntries(["/props", "/api/ps"].map((path) => [path, { error: "Unexpected endpoint or method." }])),
  },
  "llama-swap": {
    "/v1/models": { data: [{ id: "real", owned_by: "llama-swap", meta: { llamaswap: { aliases: ["fast"] } } }] },
    "/running": {
      running: [
        { model: "real", state: "ready" },
        { model: "other", state: "stopping" },
      ],
    },
    "/props?model=real": props(3000, 2),
  },
  "llama.cpp's router": {
    "/props": { role: "router", max_instances: 1 },
    "/models": {
      data: [
        { id: "real", aliases: ["fast"], status: { value: "sleeping" } },
        { id: "deep", status: { value: "unloaded" } },
      ],
    },
    "/props?model=real&autoload=false": props(3000, 2),
  },
  vLLM: {
    "/v1/models": {
      data: [
        { id: "fast", owned_by: "vllm", max_model_len: 3000 },
        { id: "deep", owned_by: "vllm" },
      ],
    },
  },
  "llama.cpp": { "/props": props(3000, 2) },
};
const roles = { a: { model: "fast", tools: [] }, b: { model: "deep", tools: [] } };

for (const [name, pages] of Object.entries(SERVERS)) {
  test(`${name} is recognised, with its real context, by probes that carry the key and load nothing`, async (t) => {
    const world = await createWorld(t, { roles, settings: { bundledRoles: false } });
    world.providers({ mock: { ...provider(world.server.origin), headers: { "x-team": "blue" } } });
    world.server.pages = pages;
    const pi = await openParent(world);
    const report = await pi.command("/subagents doctor");
    assert.match(report, new RegExp(`✓ a: mock/fast on ${name} at \\S+ · 3\\.0k context`));
    const [{ text }] = await pi.delegate({ agent: "a", task: "word ".repeat(5000) });
    assert.match(text, /^\[CONTEXT_OVERFLOW\].*holds 3000/);

    assert.deepEqual(world.server.requests, []);
    for (const { url, headers } of world.server.probes) {
      assert.deepEqual([headers.authorization, headers["x-team"]], ["Bearer test-key", "blue"]);
      assert.doesNotMatch(url, /upstream|model=(?!real)(?!.*autoload=false)/);
    }
  });
}

for (const name of ["LM Studio", "llama-swap", "llama.cpp's router"]) {
  test(`on ${name}, the loaded model goes first, in its two slots, and the other model waits`, async (t) => {
    const world = await createWorld(t, { roles });
    world.server.pages = SERVERS[name];
    const { server } = world;
    const together = () => server.until(() => server.requests.length >= 2).then(() => "ok");
    const pi = await openParent(world);
    await pi.delegate(world.ask("b", "ok"), world.ask("a", together), world.ask("a", together));
    assert.deepEqual(
      server.requests.map(({ body }) => body.model),
      ["fast", "fast", "deep"],
    );
    assert.match(pi.states(), /If both models fit/);
  });
}

test("a failed probe is not remembered, and a change of slots is noticed", async (t) => {
  const world = await createWorld(t);
  const model = { provider: "mock", id: "fast", baseUrl: world.server.origin };
  const slots = async (page) => {
    world.server.pages["/props"] = page;
    return (await lookAtServer(model, { getApiKeyAndHeaders: async () => ({ ok: true }) })).server.slots;
  };
  assert.deepEqual([await slots(undefined), await slots(props(1, 1)), await slots(props(1, 3))], [8, 1, 3]);
});

test("each server's way of saying that the prompt is too long is an overflow", async (t) => {
  const world = await createWorld(t, { pi: { compaction: { enabled: false } } });
  const errors = [
    "input length (9000 tokens) exceeds the model's maximum context length (8192 tokens)",
    "the prompt is longer than the context length currently available to the model",
    "the input length exceeds the context length",
    "Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)",
    "Trying to keep the first 9000 tokens when context the overflows.",
    "This model's maximum context length is 4096 tokens.",
  ];
  const results = await (await openParent(world)).delegate(
    ...errors.map((error) => world.ask("sme", { status: 400, error })),
  );
  assert.deepEqual(
    results.map(({ code }) => code),
    errors.map(() => "CONTEXT_OVERFLOW"),
  );
  assert.equal(markOverflow("the context is loading"), "the context is loading");
});

test("the doctor names each problem with its fix, and --try gives each model a task", async (t) => {
  const world = await createWorld(t, {
    roles: {
      ...roles,
      reader: { model: "fast", tools: "read" },
      lost: { model: "8k" },
      away: { model: "dead/fast" },
      broken: "---\ntools: raed\n---\nx",
    },
    settings: { bundledRoles: false },
    providers: { dead: provider(`http://127.0.0.1:${await freePort()}`) },
  });
  world.server.pages = SERVERS.vLLM;
  world.server.otherwise = ({ body, results }) =>
    body.model === "deep" ? "It is 80." : (results[0] ?? call("read", { path: "config.txt" }));
  const report = await (await openParent(world)).command("/subagents doctor --try");
  for (const line of [
    /✗ .*broken\.md:2: .*Did you mean `read`/,
    /✗ away: dead\/fast: nothing answers at .* Start the server/,
    /✗ lost: 8k: vLLM doesn't have it/,
    /✓ Programs: rg, fd, git/,
    /✓ mock\/fast called a tool and answered right/,
    /! mock\/deep failed a task that needs a tool .*"It is 80\."/,
    /\n3 problems found\.$/,
  ]) {
    assert.match(report, line);
  }
});
