// A home, a project, a temporary folder and a model server of a test's own, with this package installed.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { freePort, ModelServer } from "./model-server.ts";
import { PI, PI_PACKAGE, Pi, ROOT } from "./pi.ts";

const CACHE = join(ROOT, ".tools", "cache");

export const MODELS = [
  { id: "parent", reasoning: true, contextWindow: 1_000_000 },
  { id: "fast", cost: { input: 1, output: 2, cacheRead: 0, cacheWrite: 0 } },
  { id: "deep", reasoning: true },
  { id: "8k", contextWindow: 8192, maxTokens: 4096 },
  { id: "16k", contextWindow: 16_384, maxTokens: 4096 },
];

export function provider(origin, models = MODELS) {
  return { api: "openai-completions", baseUrl: `${origin}/v1`, apiKey: "test-key", models };
}

export function role(keys, body = "Do the task.") {
  const lines = Object.entries(keys).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
  return `---\n${lines.join("")}---\n${body}\n`;
}

/** With a test's context, it cleans up after that test. */
export async function createWorld(
  t,
  { roles = {}, settings = {}, pi = {}, files = {}, providers = {}, env = {} } = {},
) {
  const world = new World(await new ModelServer().listen(), await freePort(), env);
  t?.after(() => world.close());
  world.providers(providers);
  world.settings(settings, pi);
  for (const [name, keys] of Object.entries(roles)) world.role(name, keys);
  for (const [path, text] of Object.entries(files)) world.write(path, text);
  return world;
}

class World {
  #started = [];
  #undo = [];

  constructor(server, ollamaPort, env) {
    this.server = server;
    this.root = realpathSync(mkdtempSync(join(tmpdir(), "pis-")));
    this.home = join(this.root, "home");
    this.agentDir = join(this.home, ".pi", "agent");
    this.cwd = join(this.root, "project");
    this.tmp = join(this.root, "tmp");
    for (const folder of [this.agentDir, this.cwd, this.tmp, join(CACHE, "jiti")])
      mkdirSync(folder, { recursive: true });
    // Compiled code is shared between tests, or every Pi would compile the extension again.
    symlinkSync(join(CACHE, "jiti"), join(this.tmp, "jiti"), "junction");
    this.env = {
      PATH: process.env.PATH,
      LANG: "C.UTF-8",
      HOME: this.home,
      TMPDIR: this.tmp,
      NODE_COMPILE_CACHE: join(CACHE, "node"),
      PI_CODING_AGENT_DIR: this.agentDir,
      PI_OFFLINE: "1",
      OLLAMA_HOST: `127.0.0.1:${ollamaPort}`,
      ...env,
    };
  }

  /** A path is relative to the project, or starts with `~/`. */
  path(path) {
    return path.startsWith("~/") ? join(this.home, path.slice(2)) : resolve(this.cwd, path);
  }

  write(path, content) {
    mkdirSync(dirname(this.path(path)), { recursive: true });
    writeFileSync(this.path(path), content.constructor === Object ? JSON.stringify(content) : content);
    return this.path(path);
  }

  read(path) {
    return readFileSync(this.path(path), "utf8");
  }

  role(name, keys) {
    return this.write(`~/.pi/agent/agents/${name}.md`, keys.constructor === Object ? role(keys) : keys);
  }

  providers(others) {
    this.write("~/.pi/agent/models.json", { providers: { mock: provider(this.server.origin), ...others } });
  }

  /** No spare child is kept unless a test asks for one, so that `leftovers` means what it says. */
  settings(ours, pi = {}) {
    const section = ours.constructor === Object ? { keepSpareSeconds: 0, ...ours } : ours;
    const base = { packages: [ROOT], defaultProvider: "mock", defaultModel: "parent", retry: { baseDelayMs: 10 } };
    this.write("~/.pi/agent/settings.json", { ...base, "pi-subagent": section, ...pi });
  }

  git(...args) {
    const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    return execFileSync("git", [...identity, ...args], {
      cwd: this.cwd,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  /** Makes the project a repository, with all its files committed. */
  commit() {
    this.git("init", "-q");
    this.git("add", "-A");
    this.git("commit", "-q", "--allow-empty", "-m", "work");
  }

  /** `pi.delegate(...calls)` makes the parent's model send the calls in one turn, and returns their results. */
  start(args = [], cwd = this.cwd) {
    const pi = new Pi(args, { cwd, env: this.env });
    pi.delegate = (...calls) => pi.prompt(this.calling(...calls));
    this.#started.push(pi);
    return pi;
  }

  /** Its `quit` is called before the world goes. */
  adopt(program) {
    this.#started.push(program);
  }

  /** Runs once all programs have quit, the latest first. */
  afterClose(undo) {
    this.#undo.unshift(undo);
  }

  /** A prompt that makes the parent's model send these calls. */
  calling(...calls) {
    return this.server.script({ calls: calls.map((args) => ["subagent", args]) }, "done");
  }

  /** A call whose child gets these replies. */
  ask(agent, ...replies) {
    return { agent, task: this.server.script(...replies) };
  }

  run(args, options = {}) {
    const defaults = { cwd: this.cwd, env: this.env, extendEnv: false, stdin: "ignore", reject: false };
    return execa(process.execPath, [PI, ...args], { ...defaults, ...options });
  }

  /** Runs a program that embeds Pi through its SDK. `code` has the `session`. */
  embed(code) {
    this.write(
      "~/app/main.mjs",
      `import { createAgentSession, SessionManager } from "@earendil-works/pi-coding-agent";
      const { session } = await createAgentSession({ sessionManager: SessionManager.inMemory() });
      await session.bindExtensions({});
      ${code}
      session.dispose();`,
    );
    mkdirSync(this.path("~/app/node_modules"));
    symlinkSync(dirname(PI_PACKAGE), this.path("~/app/node_modules/@earendil-works"));
    symlinkSync(ROOT, this.path("~/app/node_modules/pi-subagent"));
    return execa(process.execPath, [this.path("~/app/main.mjs")], {
      cwd: this.cwd,
      env: this.env,
      extendEnv: false,
      stdin: "ignore",
    });
  }

  /**
   * The children of this world, and all that they started, or only those that run `program`. Needs Linux's /proc, which
   * hides a process while it starts a program. So wait with `eventually` for one that is new.
   */
  children(program?) {
    return readdirSync("/proc").flatMap((pid) => {
      try {
        const read = (file) => readFileSync(`/proc/${pid}/${file}`, "utf8");
        const isOurs = read("environ").includes(`PI_SUBAGENT_CHILD=${this.tmp}`);
        return isOurs && (!program || read("comm").trim() === program) ? [Number(pid)] : [];
      } catch {
        return [];
      }
    });
  }

  /** Kills the one child Pi, and none of the processes that it started. */
  async killChild() {
    const pid = await eventually(() => {
      const pids = this.children("pi");
      assert.equal(pids.length, 1);
      return pids[0];
    });
    process.kill(pid, "SIGKILL");
  }

  leftovers() {
    return [...this.children(), ...readdirSync(this.tmp).filter((name) => name !== "jiti")];
  }

  async close() {
    try {
      await Promise.all(this.#started.map((pi) => pi.quit()));
    } finally {
      for (const undo of this.#undo) undo();
      this.server.close();
      rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
    }
  }
}

/** For what sends no event, such as a file or a process that goes away. */
export async function eventually(check, ms = 90_000) {
  for (const deadline = Date.now() + ms; ; await sleep(25)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
