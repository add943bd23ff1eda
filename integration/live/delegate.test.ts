import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { ROOT } from "../../test/support/pi.ts";
import { createWorld, role } from "../../test/support/world.ts";
import { startLiveOllama } from "../support/live-model.ts";
import { borrowUserModels } from "../support/user-model.ts";

const named = process.env.PI_SUBAGENT_TEST_MODEL;
const ollama = named ? undefined : await startLiveOllama();
after(() => ollama?.close());

/** The parent is scripted, so that each test is about the child. */
async function ask(t, call, options) {
  const world = await createWorld(t, options);
  if (options?.source) cpSync(options.source, world.path("src"), { recursive: true });
  if (named) borrowUserModels(world);
  else world.env.OLLAMA_HOST = ollama.origin;
  world.settings({ model: named ?? `ollama/${ollama.id}`, maxTurns: 5, timeout: 600 });
  const [result] = await world.start().delegate(call);
  t.diagnostic(`${result.details.role} on ${result.details.model}, ${result.details.turns} turns: ${result.text}`);
  assert.equal(result.isError, false, result.text);
  return result;
}

test("a child answers from the context supplied", async (t) => {
  const { text, details } = await ask(t, {
    agent: "sme",
    task: "The server's name is Juniper. What is the server's name?",
  });
  assert.match(text, /juniper/i);
  assert.ok(details.usage.input > 0 && details.usage.output > 0);
});

test("a child answers from the project's AGENTS.md", async (t) => {
  const files = { "AGENTS.md": "The project's mascot is a walrus." };
  assert.match(
    (await ask(t, { agent: "sme", task: "Which animal is the project's mascot?" }, { files })).text,
    /walrus/i,
  );
});

test("a child reads a real file, and answers a question about it", async (t) => {
  const options = {
    files: { "config.txt": "host = example.test\nport = 48213\n" },
    roles: {
      reader: role(
        { tools: "read", thinking: "off" }, // on a CPU, a small model can think about this for many minutes
        "Call read with the relative path that the task gives. Then answer in one sentence.",
      ),
    },
  };
  const { text, details } = await ask(
    t,
    { agent: "reader", task: 'Read the file at path "./config.txt". What is the port?' },
    options,
  );
  assert.match(text, /48213/);
  assert.ok(details.turns >= 2);
});

test("a scout finds the right place in this package's source", async (t) => {
  const task = "Where is a worktree created for a child?";
  const { text } = await ask(t, { agent: "scout", task }, { source: join(ROOT, "src") });
  // Both are right: the stage's `makeWorktree` orders it for a child, and `createWorktree` runs git.
  const first = /src\/[\w/-]+\.ts/.exec(text)?.[0];
  assert.ok(["src/run/stages/worktree.ts", "src/isolation/worktree/create.ts"].includes(first), text);
  assert.doesNotMatch(text, /unverified/);
});
