// `tasks`: the tokens that a server must read for whole tasks, the parent's requests included.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { varied } from "../../test/support/model-server.ts";
import { qwenIds, qwenPrompt } from "../../test/support/tokens.ts";
import { provider } from "../../test/support/world.ts";
import { download } from "../eval/questions.ts";
import { pythonWith } from "../programs.mjs";
import { CONTENDERS, OURS, within } from "./contenders.ts";
import { scriptedModel } from "./scripted-model.ts";
import { PACKAGE, TASKS } from "./task-list.ts";

const WINDOWS = [16_384, 32_768];

function sharedLength(one, other) {
  const at = one.findIndex((id, index) => id !== other[index]);
  return at < 0 ? one.length : at;
}

function asMessage({ thinking, text = "", calls = [] }) {
  const tool_calls = calls.map(([name, given]) => ({ function: { name, arguments: JSON.stringify(given) } }));
  return { role: "assistant", content: text, reasoning_content: thinking, tool_calls };
}

/** A server that caches every earlier prompt with its reply, and refuses a prompt that is larger than its window. */
function countingServer(window, answer) {
  const log = [];
  const serve = (request) => {
    const prompt = qwenIds(qwenPrompt(request.body));
    if (prompt.length > window)
      return {
        status: 400,
        error: `request (${prompt.length} tokens) exceeds the available context size (${window} tokens)`,
      };
    const { kind, reply } = answer(request);
    const cached = qwenIds(qwenPrompt(request.body, asMessage(reply)));
    const reused = Math.max(0, ...log.map((earlier) => sharedLength(prompt, earlier.cached)));
    log.push({ kind, body: request.body, cached, read: prompt.length - reused });
    return { ...reply, usage: [prompt.length, cached.length - prompt.length] };
  };
  return { log, serve };
}

/** Returns each request's `kind`, and how many tokens the server `read` for it. */
export async function runTask(contender, task, window, source, python) {
  const env = { PATH: [dirname(python), process.env.PATH].join(delimiter) };
  return within(contender, { env }, async (world) => {
    cpSync(source, world.cwd, { recursive: true });
    world.write(".gitignore", "__pycache__\n.pytest_cache\n");
    task.prepare?.(world);
    world.commit();
    task.change?.(world);
    world.providers({
      local: provider(world.server.origin, [{ id: "qwen", reasoning: true, contextWindow: window, maxTokens: 4096 }]),
    });
    // With Pi's own figures, a peer could not compact a window this small.
    const compaction = contender === OURS ? undefined : { reserveTokens: window / 4, keepRecentTokens: window / 4 };
    const pi = { packages: [contender.source], defaultProvider: "local", defaultModel: "qwen", compaction };
    world.settings(task.check ? { roles: { worker: { check: task.check } } } : {}, pi);

    const call = contender.call(contender.roleFor[task.kind], task.text);
    const child = scriptedModel(world.cwd, task);
    const { log, serve } = countingServer(window, (request) => {
      if (request.tools.length === 0) return { kind: "summary", reply: { text: varied("It has looked at", 60) } };
      if (!request.tools.includes(call[0]) || request.users[0] !== "Go.")
        return { kind: "child", reply: child(request) };
      return { kind: "parent", reply: request.results.length > 0 ? { text: "Done." } : { calls: [call] } };
    });
    world.server.otherwise = serve;
    const [result] = await world.start().prompt("Go.");
    return { log, isDone: result.text.includes(task.answer), text: result.text };
  });
}

export async function tasks() {
  const [source, python] = [await download(PACKAGE), pythonWith("pytest==7.4.4")];
  const rows = [];
  for (const window of WINDOWS) {
    const total = { name: `all, ${window}` };
    const ofChildren = { name: "of which the children" };
    for (const task of TASKS) {
      const row = { name: task.name };
      for (const contender of CONTENDERS) {
        const { log, isDone, text } = await runTask(contender, task, window, source, python);
        assert.ok(isDone || contender !== OURS, text);
        const read = (requests) => requests.reduce((sum, one) => sum + one.read, 0);
        const summaries = log.filter(({ kind }) => kind === "summary").length;
        row[contender.name] =
          `${read(log)}${summaries > 0 ? `, ${summaries} summaries` : ""}${isDone ? "" : ", failed"}`;
        total[contender.name] = (total[contender.name] ?? 0) + read(log);
        ofChildren[contender.name] =
          (ofChildren[contender.name] ?? 0) + read(log.filter(({ kind }) => kind !== "parent"));
      }
      rows.push(row);
    }
    rows.push(total, ofChildren);
  }
  return rows;
}
