// A stand-in for a capable model. It acts only on what a request shows it, and goes on until it has seen the lines that it needs.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { varied } from "../../test/support/model-server.ts";

const RANGE_LINES = 80;
const MAX_TURNS = 40;
const thought = (turn) => varied(`Step ${turn}: weigh`, 20);

/** Where the definition of a need lies in the file as it is now. */
function locate(cwd, { file, name, lines: [, inner] }) {
  const all = readFileSync(join(cwd, file), "utf8").split("\n");
  const startAbove = (at) => all.slice(0, at).findLastIndex((line) => /^\s*def /.test(line));
  const last = all.findIndex((line, at) => line.includes(inner) && all[startAbove(at)].includes(`def ${name}(`));
  return { start: startAbove(last) + 1, end: last + 1 };
}

/** Returns the function that answers each request of one run. `task.steps` is what the model sets out to do. */
export function scriptedModel(cwd, task) {
  let request;
  let turns = 0;
  const shown = () => [...request.users.slice(1), ...request.results].join("\n");
  const has = (tool) => request.tools.includes(tool);
  const filesRead = new Set();

  /** A line number in or near the definition, if a result has given one. */
  function knownLine(need) {
    const { start, end } = locate(cwd, need);
    if (new RegExp(`\\b${need.name} ${start}\\b`).test(shown())) return start;
    const cited = shown().matchAll(new RegExp(`${basename(need.file)}:(\\d+)`, "g"));
    return [...cited].map(([, line]) => Number(line)).find((line) => start <= line && line <= end + 10);
  }

  function* see(need) {
    const tried = new Set();
    const isNew = (step) => !tried.has(step) && tried.add(step);
    while (!need.lines.every((line) => shown().includes(line))) {
      const line = knownLine(need);
      const { start, end } = locate(cwd, need);
      if (line && isNew("near")) yield ["read", { path: need.file, offset: Math.max(1, line - 5), limit: RANGE_LINES }];
      else if (line) yield ["read", { path: need.file, offset: start, limit: end - start + 10 }];
      else if (task.text.includes(need.file) && !filesRead.has(need.file) && filesRead.add(need.file))
        yield ["read", { path: need.file }];
      else if (has("code_search") && isNew("search")) yield ["code_search", { query: need.words }];
      else {
        const pattern = isNew("grep") ? need.pattern : `def ${need.name}`;
        yield has("grep")
          ? ["grep", { pattern, path: "src" }]
          : ["bash", { command: `grep -rnE --include='*.py' '${pattern}' src` }];
      }
    }
  }

  function* seeDiff() {
    yield has("git_diff") ? ["git_diff", {}] : has("bash") ? ["bash", { command: "git diff" }] : ["watchdog_diff", {}];
    for (let part = 2; request.last.includes(`again with part: ${part}`); part++) yield ["git_diff", { part }];
    // Where the diff was cut, it asks for the rest file by file.
    const seen = (line) => history.some((text) => text.includes(line));
    for (const { path, lastLine } of task.changedFiles(cwd)) {
      if (!seen(lastLine))
        yield has("bash")
          ? ["bash", { command: `git diff ${path}` }]
          : [has("git_diff") ? "git_diff" : "watchdog_diff", { path }];
    }
  }

  const history = [];
  const steps = task.steps({ see, seeDiff, last: () => request.last });
  return (given) => {
    request = given;
    history.push(request.last);
    if (++turns > MAX_TURNS)
      throw new Error(`${task.name}: the script gets nowhere. It last saw: ${request.last.slice(0, 300)}`);
    const { value, done } = steps.next();
    return { thinking: thought(turns), ...(done ? { text: task.answer } : { calls: [value] }) };
  };
}
