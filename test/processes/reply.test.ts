import assert from "node:assert/strict";
import { test } from "node:test";
import { varied } from "../support/model-server.ts";
import { qwenTokens } from "../support/tokens.ts";
import { createWorld } from "../support/world.ts";

test("the answers of one turn together fit a small parent", async (t) => {
  const world = await createWorld(t, { settings: { model: "fast" } });
  const asks = [1, 2, 3].map(() => world.ask("sme", varied("many", 3000)));
  const results = await world.start(["--model", "mock/16k"]).delegate(...asks);
  const total = results.reduce((sum, { text }) => sum + qwenTokens(text), 0);
  assert.ok(total > 3000 && total < 8192, `${total} tokens`);
});
