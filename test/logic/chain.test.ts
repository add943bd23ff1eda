import assert from "node:assert/strict";
import { test } from "node:test";
import { openParent } from "../support/parent.ts";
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
  const pi = await openParent(world);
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
  const pi = await openParent(world);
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
    assert.match(await pi.command("/subagents roles"), cause);
  }
});

test("a chain takes from its steps only the tools that it rules out", async (t) => {
  const scout = "read grep find ls code_search";
  const cases = [
    [{ disallowedTools: "write" }, scout, "read bash edit code_search"],
    [{ tools: "-bash" }, scout, "read edit write code_search"],
    [{ tools: "*" }, scout, "read bash edit write code_search"],
    [{ readonly: true }, scout, "read code_search"],
    [{ tools: "grep, bash" }, "grep", "bash"],
    [{ disallowedTools: "ls", steps: ["inner"] }, "read grep find code_search", "read edit write code_search"],
  ];
  const roles = Object.fromEntries(
    cases.map(([keys], index) => [`c${index}`, { steps: ["scout", "worker"], ...keys }]),
  );
  const world = await createWorld(t, { roles: { ...roles, inner: { steps: ["scout", "worker"], tools: "-bash" } } });
  const pi = await openParent(world);
  for (const [index, [keys, ...expected]] of cases.entries()) {
    const ask = world.ask(`c${index}`, "ok");
    await pi.delegate(ask);
    assert.deepEqual(
      world.server
        .seen(ask.task)
        .slice(0, 2)
        .map(({ tools }) => tools.join(" ")),
      expected,
      JSON.stringify(keys),
    );
  }
});

test("the level in a chain's model is a default, and a step's own thinking wins", async (t) => {
  const world = await createWorld(t, {
    roles: {
      chain: { model: "deep:high", steps: ["sme", "plain", "inner"] },
      plain: {},
      inner: { thinking: "medium", steps: ["plain", "sme"] },
    },
  });
  const ask = world.ask("chain", "ok");
  await (await openParent(world)).delegate(ask);
  assert.deepEqual(
    world.server.seen(ask.task).map(({ body }) => body.reasoning_effort),
    ["low", "high", "medium", "low"],
  );
});
