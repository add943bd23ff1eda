import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { call } from "../support/model-server.ts";
import { openParent } from "../support/parent.ts";
import { LINES, treeOf } from "../support/repository.ts";
import { createWorld } from "../support/world.ts";

const bash = (command) => call("bash", { command });
const write = (path, content) => call("write", { path, content });
const edit = (path, oldText, newText) => call("edit", { path, edits: [{ oldText, newText }] });

async function setUp(t, { files, hasGit = true, roles } = {}) {
  const world = await createWorld(t, { roles, files: { "a.txt": LINES, "b.txt": LINES, ...files } });
  if (hasGit) world.commit();
  const pi = await openParent(world);
  const work = async (...replies) => (await pi.delegate(world.ask("worker", ...replies, "Done.")))[0];
  return { world, pi, work };
}

test("undo restores what a worker edited, wrote, moved and deleted, with the user's uncommitted and ignored files", async (t) => {
  const files = { ".gitignore": ".env\n", ".env": "KEY=1\r\n", "c.txt": "c\n", "run.sh": "true\n" };
  const { world, pi, work } = await setUp(t, { files });
  world.write("b.txt", "uncommitted\n");
  world.write("untracked.txt", "mine\n");
  chmodSync(world.path(".env"), 0o600);
  const before = treeOf(world.cwd);
  await work(
    edit("a.txt", "1\n", "one\n"),
    write(".env", "KEY=2\n"),
    write("new/deep/file.txt", "new\n"),
    bash("echo more >>a.txt; echo more >>b.txt; rm untracked.txt; mv c.txt d.txt; chmod +x run.sh"),
    edit("b.txt", "more", "most"),
  );
  const report = await (await openParent(world)).command("/subagents undo worker-1");
  assert.match(report, /^Undone: .*\nOther effects of its commands/);
  assert.deepEqual(treeOf(world.cwd), before);
  assert.match(await pi.command("/subagents undo @worker"), /no changes to undo/);
});

for (const hasGit of [true, false]) {
  test(`undo keeps the user's edits since, ${hasGit ? "with" : "without"} git`, async (t) => {
    const { world, pi, work } = await setUp(t, { hasGit });
    await work(edit("a.txt", "1\n", "one\n"), write("new.txt", "new\n"));
    world.write("a.txt", world.read("a.txt").replace("9", "nine"));
    world.write("new.txt", "now mine\n");
    assert.match(
      await pi.command("/subagents undo @worker"),
      /^Undone: a\.txt\.\nNot undone: new\.txt \(it would be deleted/,
    );
    assert.deepEqual([world.read("a.txt"), world.read("new.txt")], [LINES.replace("9", "nine"), "now mine\n"]);
  });
}

test("what the user saved while the model was thinking is not taken for the child's", async (t) => {
  const { world, pi, work } = await setUp(t, { files: { "c.txt": LINES } });
  const meanwhile = (path, text, reply) => async () => {
    await sleep(50);
    world.write(path, world.read(path) + text);
    await sleep(50);
    return reply;
  };
  await work(
    meanwhile("a.txt", "mine\n", edit("a.txt", "1\n", "one\n")),
    edit("c.txt", "1\n", "one\n"),
    meanwhile("c.txt", "mine\n", bash("true")),
    meanwhile("b.txt", "mine\n", "Done."),
  );
  assert.match(await pi.command("/subagents undo @worker"), /Not undone: c\.txt, b\.txt \(something else changed it/);
  assert.deepEqual(
    ["a.txt", "b.txt", "c.txt"].map((path) => world.read(path)),
    [`${LINES}mine\n`, `${LINES}mine\n`, `${LINES.replace("1", "one")}mine\n`],
  );
});

test("undo names what it has no copy of, and never writes a file in the form that a git filter stores", async (t) => {
  const { world, pi, work } = await setUp(t, { files: { ".gitattributes": "*.sec filter=rot\n" } });
  for (const side of ["clean", "smudge"]) world.git("config", `filter.rot.${side}`, "tr a-z n-za-m");
  for (const name of ["x.sec", "y.sec"]) world.write(name, "plain\n");
  world.commit();
  await work(edit("x.sec", "plain", "edited"), bash("echo more >>y.sec"), write(world.path("~/outside.txt"), "x\n"));
  const report = await pi.command("/subagents undo @worker");
  assert.match(report, /Not undone: y\.sec \(no copy of it was kept/);
  assert.match(report, /outside\.txt \(it is outside the project/);
  assert.deepEqual([world.read("x.sec"), world.read("y.sec")], ["plain\n", "plain\nmore\n"]);
});

test("one undo takes back every step of a chain", async (t) => {
  const { world, pi } = await setUp(t, { roles: { twice: { steps: ["worker", "worker"] } } });
  await pi.delegate(world.ask("twice", edit("a.txt", "1\n", "one\n"), "Done.", edit("a.txt", "one", "uno"), "Done."));
  assert.match(world.read("a.txt"), /^uno/);
  assert.equal(await pi.command("/subagents undo twice-1"), "Undone: a.txt.");
  assert.equal(world.read("a.txt"), LINES);
});
