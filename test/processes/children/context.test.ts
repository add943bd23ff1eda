import assert from "node:assert/strict";
import { test } from "node:test";
import { startWithRealChildren } from "../../support/in-process.ts";
import { call } from "../../support/model-server.ts";
import { createWorld } from "../../support/world.ts";

const BIG = Array.from({ length: 1500 }, (_, index) => `line ${index + 1} of a rather long file`).join("\n");

test("a child that outgrows its window is compacted, and keeps its task word for word", async (t) => {
  const world = await createWorld(t, { settings: { model: "8k" }, files: { big: BIG } });
  let reads = 0;
  const work = ({ tools }) => {
    if (tools.length === 0) return "A poor summary.";
    return reads < 6 ? call("read", { path: "big", offset: 1 + 200 * reads++ }) : "finished";
  };
  world.server.otherwise = work;
  const ask = world.ask("scout", work);
  const [result] = await startWithRealChildren(world).delegate(ask);

  assert.equal(result.text, "finished");
  const last = world.server.requests.findLast(({ body }) => body.model === "8k");
  assert.match(last.users[0], /A poor summary/);
  assert.ok(last.users.join().includes(ask.task));
});
