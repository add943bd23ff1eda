// Lets a private world use one of the user's own models, without a change to the user's Pi.
import { cpSync, existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const AGENT_DIR = process.env.PI_CODING_AGENT_DIR ?? join(homedir(), ".pi", "agent");
const read = (name) =>
  existsSync(join(AGENT_DIR, name)) ? JSON.parse(readFileSync(join(AGENT_DIR, name), "utf8")) : {};

export function borrowUserModels(world) {
  world.env = { ...process.env, ...world.env, OLLAMA_HOST: process.env.OLLAMA_HOST };
  world.providers(read("models.json").providers);
  // A login stays behind: refreshing its token in a copy would sign the user out.
  const keys = Object.entries(read("auth.json")).filter(([, { type }]) => type !== "oauth");
  world.write("~/.pi/agent/auth.json", Object.fromEntries(keys));
  for (const name of ["extensions", "models-store.json"]) {
    if (existsSync(join(AGENT_DIR, name)))
      cpSync(join(AGENT_DIR, name), join(world.agentDir, name), { recursive: true });
  }
}
