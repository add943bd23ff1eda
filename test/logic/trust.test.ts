import assert from "node:assert/strict";
import { test } from "node:test";
import { openParent } from "../support/parent.ts";
import { createWorld, role } from "../support/world.ts";

test("only the user's own roles get tools that the parent lacks", async (t) => {
  const world = await createWorld(t, {
    roles: { mine: { tools: "bash" } },
    files: { ".pi/agents/theirs.md": role({}) },
  });
  const pi = await openParent(world, { tools: ["read"] });
  const results = await pi.delegate(...["worker", "theirs", "mine", "scout"].map((name) => world.ask(name, "ok")));
  assert.deepEqual(
    results.map(({ code }) => code),
    ["ROLE_INVALID", "ROLE_INVALID", undefined, undefined],
  );
  assert.match(results[0].text, /needs `bash`, which the parent lacks/);
});

const saved =
  (decision, folder = "") =>
  (world) =>
    world.write("~/.pi/agent/trust.json", { [world.path(folder)]: decision });
const policy = (value) => (world) => world.settings({}, { defaultProjectTrust: value });

for (const [name, expected, { cwd = "", ...options }, ...steps] of [
  ["a saved yes", "trusted", {}, saved(true)],
  ["a saved no", "ignored", {}, saved(false), policy("always")],
  ["defaultProjectTrust always", "trusted", {}, policy("always")],
  ["defaultProjectTrust never", "ignored", {}, policy("never")],
  ["settings that Pi has refused", "ignored", { trusted: false }, (world) => world.write(".pi/settings.json", {})],
  ["an ancestor of a trusted folder", "limited", { cwd: "sub" }, saved(true, "sub")],
  ["a trusted ancestor", "trusted", { cwd: "sub" }, saved(true)],
  ["--approve below the repository's root", "trusted", { cwd: "sub", approve: true }, (world) => world.commit()],
  ["--approve below a folder outside any repository", "limited", { cwd: "sub", approve: true }],
]) {
  test(`a project's roles are ${expected} with ${name}`, async (t) => {
    const files = {
      ".pi/agents/plain.md": role({ tools: "read" }),
      ".pi/agents/coder.md": role({ extensions: "builtin:mcp" }),
      "sub/a": "",
    };
    const world = await createWorld(t, { files });
    for (const step of steps) step(world);
    const names = (await openParent(world, { ...options, cwd: world.path(cwd) })).roles();
    const standings = { trusted: ["coder", "plain"], limited: ["plain"], ignored: [] };
    assert.deepEqual(
      names.filter((one) => one === "coder" || one === "plain"),
      standings[expected],
    );
  });
}
