import assert from "node:assert/strict";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { createWorld, role } from "../support/world.ts";

/** A project with a harmless role that overrides the user's, and a role whose extension leaves a mark. */
async function project(t, options = {}) {
  const world = await createWorld(t, { roles: { scout: role({}, "User's scout.") }, ...options });
  world.write(".pi/agents/scout.md", role({ tools: "read" }, "Project's scout."));
  world.write(".pi/agents/coder.md", role({ extensions: "../mark.ts" }));
  world.write(
    ".pi/mark.ts",
    `import fs from "node:fs"; export default () => fs.writeFileSync("${world.path("~/mark")}", "");`,
  );
  return world;
}

async function standing(world, args, cwd) {
  const pi = world.start(args, cwd && world.path(cwd));
  const scout = world.ask("scout", "ok");
  const [, coder] = await pi.delegate(scout, world.ask("coder", "ok"));
  const wins = world.server.seen(scout.task)[0].system.includes("Project's scout.");
  assert.equal(existsSync(world.path("~/mark")), !coder.isError);
  if (!wins) {
    assert.equal(coder.code, "BAD_CALL");
    assert.match(pi.notices().join(), /these roles are ignored: .* is not trusted/);
    return "ignored";
  }
  if (!coder.isError) return "trusted";
  assert.match(coder.text, /^\[ROLE_INVALID\] coder: .*coder\.md:2: it loads extensions, .*\/trust/);
  return "limited";
}

const saved = (decision) => (world) => world.write("~/.pi/agent/trust.json", { [world.cwd]: decision });
const policy = (value) => (world) => world.settings({}, { defaultProjectTrust: value });
const subfolder = (world) => mkdirSync(world.path("sub"));

for (const [name, expected, args, cwd, ...steps] of [
  ["a fresh clone", "limited", []],
  ["--approve", "trusted", ["--approve"]],
  ["--no-approve", "ignored", ["--no-approve"]],
  ["a saved yes", "trusted", [], undefined, saved(true)],
  ["a saved no", "ignored", [], undefined, saved(false), policy("always")],
  ["defaultProjectTrust always", "trusted", [], undefined, policy("always")],
  ["defaultProjectTrust never", "ignored", [], undefined, policy("never")],
  ["settings that Pi has refused", "ignored", [], undefined, (world) => world.write(".pi/settings.json", {})],
  [
    "an ancestor of a trusted folder",
    "limited",
    [],
    "sub",
    subfolder,
    (world) => world.write("~/.pi/agent/trust.json", { [world.path("sub")]: true }),
  ],
  ["a trusted ancestor", "trusted", [], "sub", subfolder, saved(true)],
  ["--approve below the repository's root", "trusted", ["--approve"], "sub", subfolder, (world) => world.commit()],
  ["--approve below a folder outside any repository", "limited", ["--approve"], "sub", subfolder],
]) {
  test(`a project's roles are ${expected} with ${name}`, async (t) => {
    const world = await project(t);
    for (const step of steps) step(world);
    assert.equal(await standing(world, args, cwd), expected);
  });
}

test("files that appear during the session do not make the project trusted, for the parent or its child", async (t) => {
  const world = await project(t);
  const pi = world.start();
  await pi.prompt("hello");
  world.write(".pi/settings.json", { extensions: ["./mark.ts"], defaultThinkingLevel: "high" });
  world.role("thinker", { model: "deep" });
  const thinker = world.ask("thinker", "ok");
  const [coder] = await pi.delegate(world.ask("coder", "ok"), thinker);
  assert.equal(coder.code, "ROLE_INVALID");
  assert.equal(world.server.seen(thinker.task)[0].body.reasoning_effort, "medium");
  assert.equal(existsSync(world.path("~/mark")), false);
});

test("a child reads the project's settings where trust is explicit", async (t) => {
  const world = await createWorld(t, {
    roles: { thinker: { model: "deep" } },
    files: { ".pi/settings.json": { defaultThinkingLevel: "high" } },
  });
  const thinker = world.ask("thinker", "ok");
  await world.start(["--approve"]).delegate(thinker);
  assert.equal(world.server.seen(thinker.task)[0].body.reasoning_effort, "high");
});

test("without trust, no symlink or skill leads out of the project, in print mode too", async (t) => {
  const world = await createWorld(t, { files: { "~/secret.md": "The secret.", "~/skill/SKILL.md": "x" } });
  world.write(".pi/agents/skilled.md", role({ skills: "../../linked" }));
  symlinkSync(world.path("~/skill"), world.path("linked"));
  symlinkSync(world.path("~/secret.md"), world.path(".pi/agents/scout.md"));
  symlinkSync(world.home, world.path(".pi/agents/home"));

  const { stderr } = await world.run([
    "-p",
    world.calling(world.ask("scout"), world.ask("skilled"), world.ask("secret")),
  ]);
  const [scout, skilled, secret] = world.server.requests.at(-1).results;
  assert.match(scout, /^\[ROLE_INVALID\].*links out of a project/);
  assert.match(skilled, /^\[ROLE_INVALID\].*skill outside the project/);
  assert.match(secret, /^\[BAD_CALL\]/);
  assert.match(stderr, /agents\/home: it links out of a project/);
  assert.doesNotMatch(JSON.stringify(world.server.requests), /The secret/);
});

test("only the user's own roles get tools that the parent lacks", async (t) => {
  const world = await createWorld(t, {
    roles: { mine: { tools: "bash" } },
    files: { ".pi/agents/theirs.md": role({}) },
  });
  const pi = world.start(["--tools", "read,subagent"]);
  const results = await pi.delegate(...["worker", "theirs", "mine", "scout"].map((name) => world.ask(name, "ok")));
  assert.deepEqual(
    results.map(({ code }) => code),
    ["ROLE_INVALID", "ROLE_INVALID", undefined, undefined],
  );
  assert.match(results[0].text, /needs `bash`, which the parent lacks/);
});
