import assert from "node:assert/strict";
import { chmodSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";
import { startWithRealChildren } from "../../support/in-process.ts";
import { call, HANG, ModelServer } from "../../support/model-server.ts";
import { createWorld, eventually, role } from "../../support/world.ts";

const files = {
  "~/.ssh/id_test": "SECRET",
  "~/.pi/agent/auth.json": { other: { type: "api_key", key: "SECRET" } },
  "~/open.txt": "open",
  "src/a.txt": "a",
};

/** The results of these calls, made in one turn by a child of this role. */
async function attempt(world, agent, calls) {
  const ask = world.ask(agent, { calls }, "Done.");
  const [reply] = await startWithRealChildren(world).delegate(ask);
  assert.match(reply.text, /^Done\./);
  return Object.assign(world.server.seen(ask.task)[1].results, { reply: reply.text });
}
const shell = (...commands) => commands.map((command) => ["bash", { command }]);

test("the shell writes only in its folders, reads no keys, and reaches only the allowed domains", async (t) => {
  const [allowed, other] = await Promise.all([new ModelServer().listen(), new ModelServer().listen()]);
  t.after(() => [allowed, other].map((server) => server.close()));
  let visits = 0;
  allowed.pages["/"] = "welcome";
  other.pages["/"] = () => visits++;
  const world = await createWorld(t, {
    roles: { boxed: { sandbox: { allowedDomains: [new URL(allowed.origin).host] } } },
    files: { ...files, "~/.npm/_logs/a": "" },
    env: { OPENAI_API_KEY: "SECRET", MY_GATEWAY: "SECRET" },
  });
  world.commit();
  const outside = ["~/out", "../out", "~/.npm/_logs/out", ".git/out", ".pi/agents/boxed.md"];
  const [inside, , secrets, reached] = await attempt(
    world,
    "boxed",
    shell(
      'echo in >in.txt && echo tmp >"$TMPDIR/t" && cat in.txt "$TMPDIR/t" ~/open.txt',
      `mkdir -p .pi/agents; touch ${outside.join(" ")}`,
      "cat ~/.ssh/id_test ~/.pi/agent/auth.json; env",
      `curl -sS -m 20 ${allowed.origin}; curl -sS -m 20 ${other.origin}; curl -sS -m 20 --noproxy '*' ${other.origin}`,
    ),
  );
  assert.equal(inside, "in\ntmp\nopen");
  assert.deepEqual(
    outside.filter((path) => existsSync(world.path(path))),
    [],
  );
  assert.match(secrets, /^PATH=/m);
  assert.doesNotMatch(secrets, /SECRET/);
  assert.deepEqual([reached.startsWith('"welcome"'), visits], [true, 0]);
  assert.deepEqual([readdirSync(world.cwd), world.leftovers()], [[".git", "in.txt", "src"], []]);
});

test("the file tools obey the same paths, however a path is spelled, and through symlinks", async (t) => {
  const world = await createWorld(t, {
    roles: { boxed: { sandbox: true, tools: "read, write, edit, grep, find, ls" } },
    files,
  });
  for (const [link, target] of [
    ["keys", "~/.ssh"],
    ["home", "~/"],
    ["dangling", "~/made"],
    ["it’s", "~/.ssh/id_test"],
    ["a b", "~/.ssh/id_test"],
  ]) {
    symlinkSync(world.path(target), world.path(link));
  }
  const key = world.path("~/.ssh/id_test");
  const refused = [
    ...[
      "~/.ssh/id_test",
      `file://${key}`,
      "keys/id_test",
      "it's",
      "a\u00a0b",
      "~/.pi/agent/auth.json",
      "/proc/self/environ",
    ].map((path) => ["read", { path }]),
    ...["~/made", "home/made", "dangling", ".git/hooks/pre-commit", ".pi/agents/boxed.md"].map((path) => [
      "write",
      { path, content: "x" },
    ]),
    ["edit", { path: "home/open.txt", edits: [{ oldText: "open", newText: "x" }] }],
    ["grep", { pattern: "SEC", path: "~" }],
    ["find", { pattern: "id_*", path: "home" }],
    ["ls", { path: "keys" }],
  ];
  const [wrote, read, found, ...others] = await attempt(world, "boxed", [
    ["write", { path: "new/b.txt", content: "b" }],
    ["read", { path: "~/open.txt" }],
    ["grep", { pattern: "^a$" }],
    ...refused,
  ]);
  assert.deepEqual([world.read("new/b.txt"), read, found], ["b", "open", "src/a.txt:1: a"], wrote);
  for (const [index, text] of others.entries())
    assert.match(text, /^(The sandbox|There is no)/, JSON.stringify(refused[index]));
  assert.deepEqual([existsSync(world.path("~/made")), world.read("~/open.txt")], [false, "open"]);
});

test("a sandbox works in a worktree, which lies in Pi's hidden folder", async (t) => {
  const world = await createWorld(t, { roles: { boxed: { sandbox: true, worktree: true } }, files });
  world.commit();
  const results = await attempt(world, "boxed", [
    ...shell(`echo b >>src/a.txt; git diff --name-only; cat ../../../auth.json; touch $PWD.git/out`),
    ["write", { path: "c.txt", content: "c" }],
  ]);
  assert.match(results[0], /^src\/a\.txt\n.*auth\.json.*\n.*Read-only/);
  assert.doesNotMatch(results[0], /SECRET/);
  assert.match(results.reply, /\n 2 files changed/);
});

test("Esc leaves nothing of a sandboxed command", async (t) => {
  const world = await createWorld(t, { roles: { boxed: { sandbox: true } } });
  const pi = startWithRealChildren(world);
  const results = pi.delegate(world.ask("boxed", call("bash", { command: "touch started; sleep 600" }), HANG));
  await eventually(() => assert.ok(existsSync(world.path("started"))));
  await pi.send({ type: "abort" });
  await results;
  await eventually(() => assert.deepEqual([world.leftovers(), readdirSync(world.cwd)], [[], ["started"]]));
});

test("where the sandbox cannot be set up, or a project would lift it, no child runs", async (t) => {
  const world = await createWorld(t, {
    roles: {
      boxed: { sandbox: true },
      wide: { sandbox: { allowedDomains: ["https://example.com/a"] } },
      lifted: { sandbox: true },
    },
    files: { ".pi/agents/lifted.md": role({}), ".pi/agents/roamer.md": role({ cwd: ".." }) },
  });
  const bwrap = world.write(
    "~/bin/bwrap",
    "#!/bin/sh\necho 'bwrap: no permission to create a namespace' >&2; exit 1\n",
  );
  chmodSync(bwrap, 0o755);
  world.env.PATH = `${dirname(bwrap)}:${world.env.PATH}`;
  const [boxed, wide, lifted, roamer] = await startWithRealChildren(world).delegate(
    ...["boxed", "wide", "lifted", "roamer"].map((name) => world.ask(name)),
  );
  assert.match(boxed.text, /^\[ISOLATION_FAILED\].*namespace/);
  assert.match(wide.text, /^\[ISOLATION_FAILED\].*allowedDomains/);
  assert.match(lifted.text, /^\[ROLE_INVALID\].*drops the sandbox/);
  assert.match(roamer.text, /^\[ROLE_INVALID\].*works outside the project/);
  assert.equal(world.server.requests.length, 2);
});

test("a killed child's stand-ins are removed, and the user's own empty files are not", async (t) => {
  const world = await createWorld(t, { roles: { boxed: { sandbox: true } }, files: { ".zshrc": "" } });
  const results = startWithRealChildren(world).delegate(
    world.ask("boxed", call("bash", { command: "touch started; sleep 600" })),
  );
  await eventually(() => world.read("started"));
  assert.ok(existsSync(world.path(".bashrc")));
  await world.killChild();
  assert.equal((await results)[0].code, "CHILD_CRASHED");
  assert.deepEqual(readdirSync(world.cwd), [".zshrc", "started"]);
});
