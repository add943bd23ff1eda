import assert from "node:assert/strict";
import { test } from "node:test";
import { createWorld, role } from "../support/world.ts";

test("a chain hands each answer on and returns the last, on a server with one slot", async (t) => {
  const world = await createWorld(t, {
    settings: { servers: { mock: { slots: 1 } } },
    roles: {
      chain: {
        steps: ["scout", "night", { agent: "worker", task: "<{task}|{previous}>" }],
        tools: "read",
        model: "fast",
      },
      night: { background: true, model: "deep" },
    },
  });
  const pi = world.start();
  const good = world.ask("chain", "one", "two $& {task}", "three");
  const bad = world.ask("chain", "kept", { status: 400, error: "no" });
  const [done, failed] = await pi.delegate(good, bad);
  assert.deepEqual([done.text, done.details.turns], ["three", 3]);
  assert.deepEqual(
    world.server.seen(good.task).map(({ users, tools, body }) => [users[0], tools.join(), body.model]),
    [
      [good.task, "read", "fast"],
      [`${good.task}\n\nThe answer of the previous step (scout):\none`, "read", "deep"],
      [`<${good.task}|two $& {task}>`, "read", "fast"],
    ],
  );
  assert.match(
    failed.text,
    /^\[PROVIDER_ERROR\] chain on mock\/deep: step 2 of 3 \(night\): .*Partial answer:\nkept$/s,
  );
  assert.match(
    await pi.command("/subagents"),
    /2 .* scout on mock\/fast\n2 .* night on mock\/deep\n1 .* worker on mock\/fast/,
  );
});

test("a chain that is broken, or gets round trust or manual, is reported on loading", async (t) => {
  const world = await createWorld(t, {
    roles: {
      a: { steps: ["b"] },
      b: { steps: ["a"] },
      typo: { steps: ["scuot"] },
      secret: { invocation: "manual" },
      sneak: { steps: ["secret"] },
      mighty: { extensions: "builtin:mcp" },
    },
    files: { ".pi/agents/borrow.md": role({ steps: ["mighty"] }) },
  });
  const pi = world.start();
  const results = await pi.delegate(...["a", "typo", "sneak", "borrow"].map((name) => world.ask(name)));
  const causes = [
    /circle: a → b → a/,
    /Did you mean `scout`/,
    /`secret` is `manual`/,
    /`mighty` loads extensions, but .* is not trusted/,
  ];
  for (const [index, cause] of causes.entries()) {
    assert.equal(results[index].code, "ROLE_INVALID");
    assert.match(results[index].text, cause);
    assert.match(pi.notices().join(), cause);
  }
});
