// What src/host/ assumes of Pi beyond its public API. If one of these fails after an upgrade of Pi, change the file that it names.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { SettingsManager } from "@earendil-works/pi-coding-agent";
import { askGuards, listGuards, silenceGuards } from "../../src/features/tool-handlers/runner.ts";
import { setApiKey } from "../../src/kernel/host/api-key.ts";
import { piArguments, piCommand } from "../../src/kernel/host/cli.ts";
import { isDisposed, onDispose } from "../../src/kernel/host/disposal.ts";
import { pathsProviding, readProviderExtensions } from "../../src/kernel/host/provider-extensions.ts";
import { overridePiSettings } from "../../src/kernel/host/settings-overrides.ts";
import { toolPath } from "../../src/kernel/host/tool-path.ts";
import { openSession } from "../support/child.ts";
import { createWorld } from "../support/world.ts";
import "../support/features.ts";

async function open(t, { extension, ...options } = {}) {
  const world = await createWorld(t, options);
  process.env.PI_CODING_AGENT_DIR = world.agentDir;
  let ctx;
  const capture = (pi) => {
    extension?.(pi);
    pi.on("session_start", (_event, given) => {
      ctx = given;
    });
  };
  const session = await openSession({ cwd: world.cwd, model: { provider: "mock", id: "8k" }, extension: capture });
  return { world, session, ctx };
}

test("host/api-key.ts: the model registry has a runtime that takes a key", async (t) => {
  const { ctx } = await open(t);
  await setApiKey(ctx.modelRegistry, "mock", "private");
  assert.equal(await ctx.modelRegistry.getApiKeyForProvider("mock"), "private");
});

test("host/cli.ts: Pi's package.json names its script, and this program is not Pi", () => {
  const [node, script] = piCommand();
  assert.deepEqual([node, existsSync(script), piArguments().messages], [process.execPath, true, []]);
});

test("host/disposal.ts: dispose() runs the resource clean-ups after it has made ctx throw", async (t) => {
  const [one, other] = [await open(t), await open(t)];
  const disposed = [];
  for (const { ctx } of [one, other]) t.after(onDispose(ctx, () => disposed.push(ctx === one.ctx)));
  one.session.dispose();
  assert.deepEqual([disposed, isDisposed(one.ctx), isDisposed(other.ctx)], [[true], true, false]);
});

test("host/provider-extensions.ts: Pi's package manager lists the user's extensions", async (t) => {
  const file = "~/.pi/agent/extensions/mine.ts";
  const { world } = await open(t, { files: { [file]: 'export default (pi) => pi.registerProvider("mine", {});' } });
  assert.deepEqual(pathsProviding("mine", await readProviderExtensions(world.cwd, false)), [world.path(file)]);
});

test("host/settings-overrides.ts: a session reads these three settings through getters on the prototype", async (t) => {
  const { getHttpIdleTimeoutMs, getCompactionSettings, getRetrySettings } = SettingsManager.prototype;
  assert.ok(getHttpIdleTimeoutMs && getCompactionSettings && getRetrySettings);
  t.after(() =>
    Object.assign(SettingsManager.prototype, { getHttpIdleTimeoutMs, getCompactionSettings, getRetrySettings }),
  );
  const { world, session } = await open(t, { extension: overridePiSettings, pi: { retry: { enabled: false } } });
  await session.prompt(world.server.script({ status: 503, error: "Loading model" }, "Loaded."));
  assert.deepEqual(
    [session.getLastAssistantText(), session.settingsManager.getCompactionSettings().reserveTokens],
    ["Loaded.", 2048],
  );
});

test("host/tool-call-handlers.ts: a context leads to its own session's handlers, which can be asked and removed", async (t) => {
  const guard = (reason) => (pi) =>
    pi.on("tool_call", (_event, { cwd }) => ({ block: true, reason: `${reason} ${cwd}` }));
  const [one, other] = [await open(t, { extension: guard("One") }), await open(t, { extension: guard("Other") })];
  const ask = ({ ctx }) => askGuards(ctx, { toolName: "read", toolCallId: "1", input: {} }, { cwd: "here" });
  silenceGuards(other.ctx, () => true);
  assert.deepEqual([await ask(one), await ask(other)], [{ block: true, reason: "One here" }, undefined]);
  assert.deepEqual([listGuards(one.ctx).length, listGuards(other.ctx)], [1, []]);
});

test("host/tool-path.ts: Pi's file tools hand their operations the path that they would open", async (t) => {
  const { world } = await open(t, { files: { "it’s": "" } });
  for (const [tool, typed, path] of [
    ["write", "@out/a", "@out/a"],
    ["write", "it's", "it's"],
    ["read", "it's", "it’s"],
    ["edit", "it’s/below", "it’s/below"],
    ["ls", `file://${world.cwd}/absent`, "absent"],
  ])
    assert.equal(await toolPath(tool, typed, world.cwd), world.path(path));
  assert.equal(existsSync(world.path("@out")), false);
});
