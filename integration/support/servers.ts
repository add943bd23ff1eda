// Real model servers of our own, on free ports, with a home of their own.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { need } from "../../scripts/programs.mjs";
import { freePort } from "../../test/support/model-server.ts";
import { eventually } from "../../test/support/world.ts";
import { modelfile, tinyGguf } from "./tiny-gguf.ts";

async function serve(program, configure, health) {
  need(program);
  const port = await freePort();
  const home = mkdtempSync(join(tmpdir(), "pis-server-"));
  const { args, env: own } = configure(port, home);
  const options = { cwd: home, env: { PATH: process.env.PATH, HOME: home, ...own }, extendEnv: false };
  const subprocess = execa(program, args, {
    ...options,
    all: true,
    buffer: false,
    reject: false,
    killDescendants: true,
  });
  const server = {
    origin: `http://127.0.0.1:${port}`,
    home,
    log: "",
    get: async (path) => (await fetch(server.origin + path)).json(),
    cli: (...rest) => execa(program, rest, options),
    async close() {
      subprocess.kill();
      await subprocess;
      rmSync(home, { recursive: true, force: true });
    },
  };
  subprocess.all.on("data", (chunk) => {
    server.log += chunk;
  });
  await eventually(async () => {
    if (!(await fetch(server.origin + health)).ok) throw new Error(`${program} is not ready: ${server.log}`);
  });
  return server;
}

export async function startOllama(env = {}) {
  if (env.OLLAMA_MODELS) mkdirSync(env.OLLAMA_MODELS, { recursive: true });
  const configure = (port) => ({
    args: ["serve"],
    env: { OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_NO_CLOUD: "1", ...env },
  });
  const ollama = await serve("ollama", configure, "/api/version");
  return Object.assign(ollama, {
    /** Installs a tiny model. The options are those of tiny-gguf.ts. */
    async create(name, options = {}) {
      const file = join(ollama.home, name);
      writeFileSync(`${file}.gguf`, tinyGguf({ name, ...options }));
      writeFileSync(file, modelfile(`${file}.gguf`, options));
      await ollama.cli("create", name, "-f", file);
    },
    async unloadAll() {
      for (const { name } of (await ollama.get("/api/ps")).models) await ollama.cli("stop", name);
    },
    /** From 0.30, Ollama keeps the caches of several conversations, and counts cached tokens. */
    isRecent: !/^0\.[12]?\d\./.test((await ollama.get("/api/version")).version),
    loads: () => ollama.log.match(/msg=load request="\{Operation:commit|msg="starting llama-server"/g)?.length ?? 0,
  });
}

/** With one name it serves that tiny model, and with several it is a router. */
export function startLlama(names, ...flags) {
  const configure = (port, home) => {
    for (const name of names)
      writeFileSync(join(home, `${name}.gguf`), tinyGguf({ name, reply: `Hello from ${name}.` }));
    const models = names.length > 1 ? ["--models-dir", home] : ["-m", join(home, `${names[0]}.gguf`), "-a", names[0]];
    return { args: ["--host", "127.0.0.1", "--port", `${port}`, "--threads", "1", ...models, ...flags] };
  };
  return serve("llama-server", configure, "/health");
}
