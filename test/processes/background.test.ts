import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "../support/model-server.ts";
import { createWorld } from "../support/world.ts";

const roles = { night: { background: true, model: "fast", tools: "ls" } };

test("under pi -p, Pi waits for a background answer", async (t) => {
  const world = await createWorld(t, { roles });
  const prompt = world.server.script(call("subagent", world.ask("night", "Found it.")), "Waiting.", ({ users }) =>
    users.at(-1),
  );
  assert.match((await world.run(["-p", prompt])).stdout, /^\[night, run \w+\]\nFound it\.$/);
});
