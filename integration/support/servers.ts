// Real model servers of our own, on free ports, with a home of their own.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { need } from "../../scripts/programs.mjs";
import { freePort } from "../../test/support/model-server.ts";
import { eventually } from "../../test/support/world.ts";

async function serve(program, configure, health) {
  need(program);
  const port = await freePort();
  const home = mkdtempSync(join(tmpdir(), "pis-server-"));
  const { args, env: own } = configure(port);
  const options = { env: { PATH: process.env.PATH, HOME: home, ...own }, extendEnv: false };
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

export function startOllama(env = {}) {
  if (env.OLLAMA_MODELS) mkdirSync(env.OLLAMA_MODELS, { recursive: true });
  const configure = (port) => ({
    args: ["serve"],
    env: { OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_NO_CLOUD: "1", ...env },
  });
  return serve("ollama", configure, "/api/version");
}
