// 200 calls, 20 at a time, with a mix of faults. Every verdict must be right, and nothing may leak. Needs Linux's /proc.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { call, freePort, HANG, varied } from "../test/support/model-server.ts";
import { createWorld, provider } from "../test/support/world.ts";

const [ROUNDS, AT_ONCE] = [10, 20];
const shell = (command) => call("bash", { command });
const CASES = [
  ["ok", "scout", call("ls"), "fine"],
  ["ok", "sme", { status: 503, error: "overloaded" }, "recovered"],
  ["ok", "sme", { text: varied("large", 90_000), usage: [1, 1] }],
  ["ok", "sme", { thinking: varied("long", 500_000), text: "short", usage: [1, 1] }],
  ["ok", "shell", shell("sleep 600 >/dev/null 2>&1 &"), "left one behind"],
  ["NO_ANSWER", "scout", '<tool_call>{"name": "ls", "arguments": {"path": "'],
  ["UNGROUNDED", "scout", "src/made-up.ts:1"],
  ["LOOP", "sme", "again and ".repeat(1000)],
  ["NO_ANSWER", "sme", ""],
  ["ANSWER_CUT", "sme", { text: "half", finish: "length", usage: [10, 20_000] }],
  ["LOOP", "scout", call("ls")],
  ["TURN_LIMIT", "brief", call("ls"), "so far"],
  ["TIMEOUT", "hasty", HANG],
  ["AUTH_FAILED", "sme", { status: 401, error: "bad key" }],
  ["PROVIDER_ERROR", "sme", { status: 400, error: "no" }],
  ["CHILD_CRASHED", "shell", shell("kill -9 $PPID; sleep 600")],
  ["SERVER_UNREACHABLE", "remote"],
  ["BAD_CALL", "nobody"],
];
const HEAP = `export default (pi) => pi.registerCommand("heap", { handler(_, ctx) {
  gc();
  ctx.ui.notify(String(process.memoryUsage().heapUsed));
} });`;

const world = await createWorld(undefined, {
  roles: {
    shell: { tools: "bash" },
    brief: { tools: "ls", maxTurns: 1 },
    hasty: { tools: "ls", timeout: 2 },
    remote: { tools: "ls", model: "dead/fast" },
  },
  settings: { maxReplyTokens: 200, servers: { mock: { slots: AT_ONCE } } },
  providers: { dead: provider(`http://127.0.0.1:${await freePort()}`) },
  files: { "~/.pi/agent/extensions/heap.ts": HEAP },
  env: { NODE_OPTIONS: "--expose-gc" },
});
try {
  const pi = world.start();
  let made = 0;
  const round = async () => {
    const cases = Array.from({ length: AT_ONCE }, () => CASES[made++ % CASES.length]);
    const results = await pi.delegate(...cases.map(([, agent, ...replies]) => world.ask(agent, ...replies)));
    assert.deepEqual(
      results.map(({ code }) => code ?? "ok"),
      cases.map(([code]) => code),
    );
    world.server.requests.length = 0;
    return {
      leftovers: world.leftovers().length,
      descriptors: readdirSync(`/proc/${pi.process.pid}/fd`).length,
      heapMB: Number((Number(await pi.command("/heap")) / 2 ** 20).toFixed(1)),
    };
  };
  // One round that is not counted loads the code that the parent imports on first use.
  const rows = [await round()];
  const started = performance.now();
  for (let count = 0; count < ROUNDS; count++) rows.push(await round());
  console.table(rows);
  console.log(`${ROUNDS * AT_ONCE} right verdicts in ${Math.round((performance.now() - started) / 1000)} s`);
  const [first, last] = [rows[0], rows.at(-1)];
  assert.ok(
    rows.every(({ leftovers }) => leftovers === 0),
    "processes or files were left",
  );
  assert.ok(last.descriptors <= first.descriptors + 2, "descriptors grew");
  assert.ok(last.heapMB < first.heapMB + 10, "the heap grew by more than the conversation explains");
} finally {
  await world.close();
}
