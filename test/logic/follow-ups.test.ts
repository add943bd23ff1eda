import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { holdTimers } from "../support/clock.ts";
import { call, gate, HANG, textOf } from "../support/model-server.ts";
import { openParent } from "../support/parent.ts";
import { createWorld } from "../support/world.ts";

const FOLDER = "~/.pi/agent/pi-subagent/runs";
const settings = { callOptions: ["resume", "model"] };

async function open(t, options) {
  const world = await createWorld(t, { settings, ...options });
  const pi = await openParent(world);
  const one = async (given) => (await pi.delegate(given))[0];
  const goOn = ({ details }, ...replies) => one({ ...world.ask(details.role, ...replies), resume: details.run });
  const said = () =>
    world.server.requests
      .at(-1)
      .body.messages.slice(1)
      .map(({ content }) => textOf(content));
  return { world, pi, one, goOn, said };
}

test("a follow-up has the conversation, the model and the limits of its run, by any of its ids or by its role", async (t) => {
  const { world, one, goOn, said } = await open(t);
  const first = await one({ ...world.ask("worker", "One."), model: "fast", tools: ["read"] });
  assert.equal(first.text, `One.\n\n[For a follow-up, set "resume": "${first.details.run}".]`);
  const before = world.server.requests.at(-1).body;
  const second = await goOn(first, "Two.");
  await goOn(second, "Three.");
  await goOn(first, "Four.");
  await one({ ...world.ask("worker", "Five."), resume: "last" });
  const { body } = world.server.requests.at(-1);
  assert.deepEqual(
    said().filter((text) => !text.startsWith("[")),
    ["One.", "Two.", "Three.", "Four."],
  );
  // The start of the request is the same, so the server's cache holds.
  assert.deepEqual([body.model, body.tools, body.messages.slice(0, 2)], ["fast", before.tools, before.messages]);
});

test("a run goes on after its turn limit, a timeout, or a failure before its first turn", async (t) => {
  const { world, one, goOn, said } = await open(t, { roles: { brief: { maxTurns: 1, tools: "ls" } } });
  const limited = await one(world.ask("brief", call("ls"), "So far."));
  assert.deepEqual([limited.code, (await goOn(limited, "Done.")).code], ["TURN_LIMIT", undefined]);
  assert.match(said().join("|"), /So far\.\|You have more turns now/);

  const timeOut = holdTimers(t, world, 77_000);
  const hang = () => timeOut() && HANG;
  const slow = await one({ ...world.ask("worker", call("bash", { command: "echo found" }), hang), timeout: 77 });
  assert.deepEqual([slow.code, (await goOn(slow, "Done.")).code], ["TIMEOUT", undefined]);
  assert.ok(said().includes("found\n"));

  const task = world.ask("sme", { status: 401, error: "no" }, "Done.");
  assert.equal((await goOn(await one(task))).details.text, "Done.");
  assert.match(said().join("|"), /^\[script \d+\]\n\nAdded later: \[script \d+\]$/);
});

test("a follow-up works in its run's worktree or, once that has landed, in a new copy at the same place", async (t) => {
  const { world, pi, one, goOn, said } = await open(t, { files: { "a.txt": "" } });
  world.commit();
  const append = (word) => [call("bash", { command: `echo ${word} >> a.txt` }), "Done."];
  const first = await one({ ...world.ask("worker", ...append("one")), worktree: true });
  const second = await goOn(first, ...append("two"));
  assert.deepEqual([second.details.worktrees, world.read("a.txt")], [[first.details.run], ""]);
  await pi.command(`/subagents apply ${second.details.run}`);
  assert.equal(world.read("a.txt"), "one\ntwo\n");

  const third = await goOn(second, ...append("three"));
  assert.match(said().join(), /now a new copy of the user's/);
  await pi.command(`/subagents apply ${third.details.run}`);
  assert.equal(world.read("a.txt"), "one\ntwo\nthree\n");
});

test("a run that cannot be continued gets an error that says why, and a refused follow-up leaves no trace", async (t) => {
  const { world, pi, one, goOn } = await open(t, { files: { "src/a": "" }, roles: { mine: { invocation: "manual" } } });
  const first = await one(world.ask("sme", "ok"));
  const { run } = first.details;
  await pi.command(`/sub mine ${world.server.script("ok")}`);
  const manual = await pi.runs.running[0].outcome;
  await pi.command(`/sub sme ${world.server.script(HANG)}`);
  for (const [given, why] of [
    [{ resume: "../../x" }, /unknown or has expired/],
    [{ resume: run, agent: "worker" }, /it is a run of `sme`/],
    [{ resume: run, cwd: "src" }, /works where its run did/],
    [{ resume: manual.run }, /no such role/],
    [{ resume: pi.runs.running[0].id }, /has not ended yet/],
  ]) {
    const { code, text } = await one({ task: "x", ...given });
    assert.deepEqual([code, why.test(text)], ["BAD_CALL", true], text);
  }
  assert.equal((await goOn(first, "ok")).code, undefined);
  const elsewhere = await openParent(world, { cwd: world.path("src") });
  assert.match((await elsewhere.delegate({ task: "x", resume: run }))[0].text, /Continue it from there/);
  rmSync(world.path(`${FOLDER}/${run}/0.jsonl`));
  assert.match((await goOn(first)).text, /conversation is gone/);
});

test("a question ends the attempt, frees its slot, is no answer, and is answered through resume", async (t) => {
  const { world, pi, goOn, said } = await open(t, {
    roles: { asker: { tools: "read, ask_parent", readonly: true } },
    settings: { servers: { mock: { slots: 1 } }, escalate: "deep" },
  });
  const question = { text: "I wonder.", ...call("ask_parent", { question: "Which port?" }) };
  const [asked, other] = await pi.delegate(world.ask("asker", question, "Made up."), world.ask("sme", "ok"));
  assert.deepEqual([asked.code, other.text, world.server.requests.length], ["QUESTION", "ok", 2]);
  assert.match(asked.text, /^\[QUESTION\] asker on mock\/parent: Which port\?\n\nTo answer, .*"resume": "\w{8}"/);
  assert.equal((await goOn(asked, "Port 80 it is.")).text, "Port 80 it is.");
  assert.match(said().join("|"), /I wonder\.\|Asked\./);
});

test("after a question in a chain, the finished steps do not run again, and the later ones do run", async (t) => {
  const { world, one, goOn, said } = await open(t, { roles: { asker: { tools: "ask_parent" } } });
  const [before, stuck, after] = [["Found."], [call("ask_parent", { question: "Which?" })], ["Built."]].map((replies) =>
    world.server.script(...replies),
  );
  const step = (agent, key) => ({ agent, task: `${key} {previous}` });
  world.role("chain", { steps: [step("sme", before), step("asker", stuck), step("sme", after)] });
  const asked = await one({ agent: "chain", task: "x" });
  assert.match(asked.text, /^\[QUESTION\] chain on \S+ step 2 of 3 \(asker\): Which\?/);
  const done = await goOn(asked, "Planned.");
  assert.deepEqual([done.details.text, world.server.seen(before).length], ["Built.", 1]);
  assert.match(said()[0], /Planned\.\n\nAdded later/);
  assert.equal((await goOn(done, "Again.")).details.text, "Again.");
  assert.ok(said().includes("Built."));
});

test("parallel steps run at once, each reads the user's message, and the next step gets every answer under its role", async (t) => {
  const { world, pi, said } = await open(t, { settings: {} });
  const both = gate();
  const step = (agent, answer) => ({ agent, task: world.server.script(() => both.then(() => "First."), answer) });
  world.role("team", { steps: [{ parallel: [step("sme", "A."), step("scout", "B.")] }, "sme"] });
  const results = pi.delegate(world.ask("team", "Merged."));
  await world.server.until(() => world.server.requests.length === 2);
  pi.runs.running[0].send("Be brief.", "user");
  both.open();
  const [{ text, details }] = await results;
  assert.deepEqual([text, details.turns], ['Merged.\n\n[While it ran, the user told it: "Be brief."]', 5]);
  assert.match(said()[0], /\(sme, scout\):\n## sme\nA\.\n\n## scout\nB\.$/);
  const spent = pi.log.views[0].spending.reduce((sum, { usage }) => sum + usage.totalTokens, 0);
  assert.equal(details.usage.totalTokens, spent);
});

test("a failed parallel step is named, the others' answers are kept, and a follow-up runs only that step", async (t) => {
  const { world, one, goOn } = await open(t);
  const [good, bad] = [world.server.script("A."), world.server.script({ status: 400, error: "no" }, "B.")];
  world.role("team", {
    steps: [
      {
        parallel: [
          { agent: "sme", task: good },
          { agent: "worker", task: bad },
        ],
      },
    ],
  });
  const failed = await one({ agent: "team", task: "x" });
  assert.match(
    failed.text,
    /^\[PROVIDER_ERROR\] team on \S+ step 1 of 1: worker: the server said.*Partial answer:\n## sme\nA\./s,
  );
  assert.deepEqual(
    [(await goOn(failed)).details.text, world.server.seen(good).length],
    ["## sme\nA.\n\n## worker\nB.", 1],
  );
});

test("parallel writers take turns, in the user's tree and in the chain's worktree", async (t) => {
  const { world, one } = await open(t);
  world.commit();
  for (const worktree of [false, true]) {
    const keys = [1, 2].map((n) =>
      world.server.script(call("write", { path: `${worktree}${n}`, content: "x" }), "Done."),
    );
    world.role("team", { worktree, steps: [{ parallel: keys.map((task) => ({ agent: "worker", task })) }] });
    assert.equal((await one({ agent: "team", task: "x" })).code, undefined);
    const order = world.server.requests.slice(-4).map(({ key }) => key);
    assert.deepEqual([order[0] === order[1], order[2] === order[3], new Set(order).size], [true, true, 2]);
  }
});

test("a follow-up's leads are searched for with the first task, and a persistent role's are not", async (t) => {
  const files = { "walrus.js": "function feedWalrus() {}\n" };
  const roles = { buddy: { tools: "code_search", session: "persistent" } };
  const { one, world } = await open(t, { files, roles });
  const leadCounts = [];
  for (const agent of ["scout", "buddy"]) {
    const { details } = await one({ agent, task: "Where is the walrus fed?" });
    await one({ agent, task: "Who calls it?", resume: agent === "scout" ? details.run : undefined });
    leadCounts.push(world.server.requests.at(-1).results.filter((text) => text.includes("feedWalrus")).length);
  }
  assert.deepEqual(leadCounts, [2, 1]);
});
