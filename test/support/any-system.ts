// Runs a real Pi on this system or, with PI_SUBAGENT_TEST_WINE, on Windows' Node under Wine.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PI, ROOT } from "./pi.ts";
import { createWorld } from "./world.ts";

/** The path of node.exe. */
const WINE_NODE = process.env.PI_SUBAGENT_TEST_WINE;
export const isWindows = Boolean(WINE_NODE) || process.platform === "win32";

/** A path of this process as Pi's system writes it. */
export const native = (path) => (WINE_NODE ? `Z:${path.replaceAll("/", "\\")}` : path);

/** `world.node(args)` runs Node there, and `world.pi(prompt)` runs `pi -p`. Both return `{ code, stdout, stderr }`. */
export async function createSystemWorld(t, options = {}) {
  const world = await createWorld(t, { ...options, pi: { packages: [native(ROOT)], ...options.pi } });
  const { WINEPREFIX, SystemRoot } = process.env;
  const env = {
    ...world.env,
    SystemRoot,
    USERPROFILE: native(world.home),
    TEMP: native(world.tmp),
    TMP: native(world.tmp),
    PI_CODING_AGENT_DIR: native(world.agentDir),
    NODE_COMPILE_CACHE: native(world.env.NODE_COMPILE_CACHE),
    ...(WINE_NODE && {
      WINEPREFIX,
      WINEDEBUG: "-all",
      NODE_OPTIONS: `--require ${JSON.stringify(native(join(ROOT, "test/support/wine-sockets.cjs")))}`,
    }),
  };
  world.node = async (args, onStart?) => {
    // Under Wine, Node cannot write to a Unix pipe.
    const folder = mkdtempSync(join(world.root, "output-"));
    const files = ["stdout", "stderr"].map((name) => join(folder, name));
    const stdio = ["ignore", ...files.map((file) => openSync(file, "w"))];
    const [command, ...first] = WINE_NODE ? ["wine", WINE_NODE] : [process.execPath];
    const running = spawn(command, [...first, ...args], { cwd: world.cwd, env, stdio });
    onStart?.(running);
    const [code] = await once(running, "exit");
    stdio.slice(1).forEach(closeSync);
    const [stdout, stderr] = files.map((file) => readFileSync(file, "utf8").trim());
    return { code, stdout, stderr };
  };
  world.pi = (prompt, onStart?) => world.node([native(PI), "-p", prompt], onStart);
  return world;
}
