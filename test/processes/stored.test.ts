import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { freePort, varied } from "../support/model-server.ts";
import { createWorld, provider } from "../support/world.ts";

const STATE = "~/.pi/agent/pi-subagent";
const filesIn = (folder) => readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".jsonl"));

test("a persistent role goes on in order and after a resume, starts afresh elsewhere, and is cleaned with its parent", async (t) => {
  const world = await createWorld(t, {
    roles: { notes: { session: "persistent", model: ["dead/fast", "mock/fast"] } },
    providers: { dead: provider(`http://127.0.0.1:${await freePort()}`) },
  });
  const count = async (pi, calls = 1) => {
    const results = await pi.delegate(
      ...Array.from({ length: calls }, () => world.ask("notes", ({ users }) => `${users.length}`)),
    );
    return results.map(({ text }) => Number.parseInt(text, 10));
  };
  const first = world.start();
  assert.deepEqual(await count(first, 2), [1, 2]);
  const { sessionFile } = await first.send({ type: "get_state" });
  await first.quit();

  const resumed = world.start(["--continue"]);
  assert.deepEqual(await count(resumed), [3]);
  assert.equal(filesIn(world.path("~/.pi/agent/sessions")).length, 1);
  await resumed.send({ type: "clone" });
  assert.deepEqual(await count(resumed), [1]);

  assert.match(await resumed.command("/subagents clean"), /orphaned sessions 0/);
  rmSync(sessionFile);
  const [folder] = readdirSync(world.path(`${STATE}/sessions`));
  const strangers = [
    world.write(`${STATE}/sessions/${folder}/mine.txt`, "x"),
    world.write(`${STATE}/sessions/0123456789ab/x.jsonl`, "x"),
  ];
  assert.match(await resumed.command("/subagents clean"), /orphaned sessions 1/);
  assert.ok(strangers.every(existsSync));
  assert.equal(filesIn(world.path(`${STATE}/sessions`)).length, 2);
  assert.equal(statSync(world.path(`${STATE}/sessions/${folder}`)).mode & 0o777, 0o700);
});

test("with keepRunsDays a run is kept privately, shown after a restart, and cleaned when old", async (t) => {
  const world = await createWorld(t);
  await world.run(["-p", `/sub sme ${world.server.script("Forgotten.")}`]);
  assert.equal(existsSync(world.path(`${STATE}/runs`)), false);

  world.settings({ keepRunsDays: 2 });
  const answer = varied("word", 2500);
  await world.run(["-p", `/sub sme ${world.server.script(answer)}`]);
  const [record, text] = readdirSync(world.path(`${STATE}/runs`)).map((name) =>
    join(world.path(`${STATE}/runs`), name),
  );
  assert.equal(world.read(text), answer);
  assert.deepEqual(
    [record, text].map((file) => statSync(file).mode & 0o777),
    [0o600, 0o600],
  );

  const old = world.write(`${STATE}/runs/0000000a.json`, world.read(record));
  const strangers = [
    world.write(`${STATE}/runs/0000000b.json`, { version: 2 }),
    world.write(`${STATE}/runs/0000000c.json`, "{"),
    world.write(`${STATE}/runs/notes.md`, "x"),
  ];
  for (const file of [old, ...strangers]) utimesSync(file, 1, 1);

  const pi = world.start();
  assert.match(await pi.command("/subagents"), /\n\w{8} +sme +mock\/parent +done/);
  assert.match(await pi.command("/subagents clean"), /old records 1/);
  assert.deepEqual([old, record, text, ...strangers].map(existsSync), [false, true, true, true, true, true]);
});

// The fixture is what release 0.1.0 wrote, with placeholders for what depends on the machine. It must open in every release.
test("records, a conversation and a worktree of format 1 open whole", async (t) => {
  const world = await createWorld(t, { roles: { notes: { session: "persistent", tools: [] } } });
  world.commit();
  const worktree = world.path(`${STATE}/worktrees/77e49d66`);
  world.git("worktree", "add", "--detach", worktree);
  world.write(`${worktree}/work`, "x\n");
  const fixture = readFileSync(new URL("../fixtures/stored-v1.json", import.meta.url), "utf8")
    .replaceAll("{root}", world.root)
    .replace("{base}", world.git("rev-parse", "HEAD").trim())
    .replace("{cwd digest}", createHash("sha256").update(world.cwd).digest("hex").slice(0, 12));
  const files = Object.entries(JSON.parse(fixture)).map(([name, text]) => world.write(`${STATE}/${name}`, text));
  const header = { type: "session", version: 3, id: "01a2b217-61cb-755e-bd8c-0c9f9843a236", cwd: world.cwd };
  const parent = world.write("~/.pi/agent/sessions/parent.jsonl", `${JSON.stringify(header)}\n`);

  const pi = world.start(["--session", parent]);
  assert.match(
    await pi.command("/subagents"),
    /f23228c1 +notes .* done .* Remember 42\.\nc4c063d0 +apart .* 756 +Make a file\./,
  );
  assert.ok((await pi.command("/subagents clean")).endsWith(`Kept, since it may hold work: ${worktree}`));
  assert.ok(files.every(existsSync));
  const [{ text }] = await pi.delegate(world.ask("notes", ({ body }) => JSON.stringify(body.messages.slice(1, 3))));
  assert.match(text, /Remember 42\..*Noted: 42\./);
  assert.match(await pi.command("/subagents apply 77e49d66"), /^Applied:\n work /);
  assert.deepEqual([world.read("work"), existsSync(worktree)], ["x\n", false]);
});
