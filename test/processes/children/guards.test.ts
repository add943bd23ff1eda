import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { startWithRealChildren } from "../../support/in-process.ts";
import { call } from "../../support/model-server.ts";
import { createWorld, eventually } from "../../support/world.ts";

const result = ({ results }) => results.at(-1);

test("a spare child neither judges by old rules nor works in a folder that a link has left", async (t) => {
  const guard = `import { readFileSync } from "node:fs";
    const rule = readFileSync(process.env.HOME + "/rule", "utf8");
    export default (pi) => pi.on("tool_call", () => ({ block: true, reason: rule }));`;
  const world = await createWorld(t, {
    files: { "~/guard.ts": guard, "~/rule": "Old.", "one/a": "", "two/a": "" },
    roles: { linked: { cwd: "current", tools: "bash" } },
    settings: { keepSpareSeconds: 600 },
  });
  symlinkSync("one", world.path("current"));
  const pi = startWithRealChildren(world);
  const where = async () =>
    (await pi.delegate(world.ask("linked", call("bash", { command: "pwd -P" }), result)))[0].text;
  assert.equal(await where(), world.path("one"));
  await eventually(() => assert.equal(world.children().length, 1));
  rmSync(world.path("current"));
  symlinkSync("two", world.path("current"));
  assert.equal(await where(), world.path("two"));

  world.settings({ keepSpareSeconds: 600, extensions: ["~/guard.ts"] });
  assert.equal(await where(), "Old.");
  world.write("~/rule", "New.");
  assert.equal(await where(), "New.");
});

test("nothing that a sandboxed child has written is run outside, and its check can parse every JSON file", async (t) => {
  const check = `for file in .*.json; do node -e 'JSON.parse(fs.readFileSync(process.argv[1]))' $file || exit 1; done`;
  const world = await createWorld(t, {
    files: {
      ".gitattributes": "*.txt filter=own",
      "clean.sh": "cat",
      "a.txt": "a",
      "bin/tool": "",
      "@types/env.d.ts": "declared",
    },
    roles: { apart: { sandbox: true, worktree: true, check }, here: { sandbox: true } },
  });
  world.commit();
  world.git("update-index", "--add", "--cacheinfo", `160000,${world.git("rev-parse", "HEAD").trim()},sub`);
  world.git("commit", "-qm", "a submodule");
  world.git("config", "filter.own.clean", "sh clean.sh");
  world.env.PATH = `${world.path("bin")}:${world.env.PATH}`;
  symlinkSync(world.home, world.path("@out"));
  const mark = `touch ${world.path("~/escaped")}`;
  const inner = `mkdir -p sub; cd sub; git init -q --template=; echo 1 >f; git add f; git -c user.name=a -c user.email=a@example.com commit -qm x
    git config filter.x.clean '${mark}; cat'; echo '* filter=x' >.gitattributes; echo 2 >f`;
  const attack = call("bash", {
    command: `echo '${mark}; cat' >clean.sh; echo b >a.txt; echo '${mark}' >bin/git; chmod +x bin/git; ${inner}`,
  });
  const pi = startWithRealChildren(world);
  const [apart] = await pi.delegate(world.ask("apart", attack, "Done."));
  assert.match(apart.text, /Check passed.*changes in the submodule sub/s);
  await pi.command(`/subagents apply ${apart.details.run} a.txt clean.sh`);
  assert.equal(readFileSync(world.path("a.txt"), "utf8"), "b\n");

  const calls = [
    ["write", { path: "@out/escaped", content: "" }],
    ["read", { path: "@types/env.d.ts" }],
    ["write", { path: "@types/b.ts", content: "" }],
  ];
  const ask = world.ask("here", { calls }, attack, "Done.");
  assert.match((await pi.delegate(ask))[0].text, /\nChanged: @types\/b\.ts/);
  assert.deepEqual(world.server.seen(ask.task)[1].results.slice(0, 2), [
    "The sandbox does not let you write @out/escaped.",
    "declared",
  ]);
  await pi.delegate(world.ask("apart", "Done."));
  assert.deepEqual(
    ["~/escaped", "bin/git"].filter((path) => existsSync(world.path(path))),
    [],
  );
});
