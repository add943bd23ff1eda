import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { startWithRealChildren } from "../../support/in-process.ts";
import { worktreesOf } from "../../support/repository.ts";
import { createWorld, eventually } from "../../support/world.ts";

test("a check runs in the sandbox, and a killed child's stand-ins are in no patch", async (t) => {
  const world = await createWorld(t, {
    roles: { boxed: { sandbox: true, worktree: true, check: "touch ~/out; touch checked; sleep 600" } },
  });
  world.commit();
  const results = startWithRealChildren(world).delegate(world.ask("boxed", "Done."));
  await eventually(() => assert.ok(existsSync(`${worktreesOf(world)[0]}/checked`)));
  await world.killChild();
  assert.match((await results)[0].text, /\n checked \| 0\n 1 file changed/);
  assert.equal(existsSync(world.path("~/out")), false);
});
