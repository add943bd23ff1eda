import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { call } from "../support/model-server.ts";
import { createWorld, eventually } from "../support/world.ts";

const shell = (command, timeout) => call("bash", { command, timeout });

test("a server in the background lives until the child ends, and a command that never ends is stopped", async (t) => {
  const world = await createWorld(t, {
    roles: { runner: { tools: "bash" }, hasty: { tools: "bash", commandTimeout: 0.2 } },
  });
  const server = "while echo log; do echo >>ticks; sleep 0.01; done &";
  const stillTicks = "rm ticks; until [ -e ticks ]; do sleep 0.01; done; echo Alive.";
  const last = ({ results }) => results.slice(-2).join("|").replaceAll("log\n", "");
  const [served, stopped] = await world
    .start()
    .delegate(
      world.ask("runner", shell(server), shell(stillTicks), last),
      world.ask("hasty", shell("sleep 600"), shell("sleep 0.5; echo Ended.", 600), last),
    );
  assert.match(served.text, /\|Alive\./);
  assert.match(stopped.text, /^Command timed out after 0\.2 seconds\|Ended\./);
  await eventually(() => assert.deepEqual(world.leftovers(), []));
});

test("/sub --worktree --check works with no role file, on the project's dependencies, in a path with no hidden folder", async (t) => {
  const world = await createWorld(t, {
    files: {
      ".gitignore": "node_modules\n",
      "node_modules/@scope/same/index.js": 'module.exports = require("node:assert").equal;',
      "test.js":
        'const same = require("@scope/same"); same(require("./one.js"), 1); same(__dirname.includes("/."), false);',
      "one.js": "module.exports = 0;",
    },
    roles: { bare: { worktree: { link: [] } } },
    settings: { commandTimeout: 600 },
  });
  world.commit();
  const fix = () =>
    world.server.script(shell("sed -i s/0/1/ one.js; mkdir -p node_modules/@scope/installed"), "Fixed.");
  const { stdout } = await world.run(["-p", `/sub --worktree --check "node test.js" worker ${fix()}`]);
  assert.match(stdout, /^Fixed\.\n\nCheck passed: node test\.js\nWorktree: /);
  assert.deepEqual(readdirSync(world.path("node_modules/@scope")), ["same"]);
  assert.match(
    (await world.run(["-p", `/sub bare --check "node test.js" ${fix()}`])).stderr,
    /^\[CHECK_FAILED\].*Cannot find module/s,
  );
});
