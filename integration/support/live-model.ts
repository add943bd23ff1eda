// A private Ollama with a small model, which is downloaded from Hugging Face and converted once, into .tools/.
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { need, pythonWith, ROOT, TOOLS } from "../../scripts/programs.mjs";
import { startOllama } from "./servers.ts";

/** Each has a Modelfile of its name in RECIPES. */
const REPOSITORIES = new Map([
  ["smollm3", "HuggingFaceTB/SmolLM3-3B"],
  ["granite", "ibm-granite/granite-3.3-2b-instruct"],
]);
const RECIPES = join(ROOT, "integration", "models");
const CHOICES = `PI_SUBAGENT_LIVE_MODEL can be ${[...REPOSITORIES.keys()].join(" or ")}.`;
const DOWNLOAD = `import sys, huggingface_hub
huggingface_hub.snapshot_download(sys.argv[1], local_dir=sys.argv[2], allow_patterns=["*.json", "*.safetensors"])`;

async function install(ollama, name) {
  const folder = join(TOOLS, name);
  const repository = REPOSITORIES.get(name);
  console.error(`Downloading ${repository} (up to 6 GB) into ${folder}. It needs 16 GB for a while, and 2 GB after.`);
  mkdirSync(folder, { recursive: true });
  const python = pythonWith("huggingface_hub", "gguf", "numpy");
  need("llama-server"); // its package has llama-quantize
  const run = execa({ cwd: folder });
  await run(python, ["-c", DOWNLOAD, repository, "download"]);
  await run(python, [join(RECIPES, "convert.py"), "download", "bf16.gguf"]);
  await run("llama-quantize", ["bf16.gguf", "model.gguf", "Q4_0"]);
  copyFileSync(join(RECIPES, `${name}.Modelfile`), join(folder, "Modelfile"));
  await ollama.cli("create", name, "-f", join(folder, "Modelfile"));
  rmSync(folder, { recursive: true });
}

/** Returns the server, with the model's `id`. */
export async function startLiveOllama(env = {}) {
  const name = process.env.PI_SUBAGENT_LIVE_MODEL || "smollm3";
  if (!REPOSITORIES.has(name)) throw new Error(`There is no recipe for the model "${name}". ${CHOICES}`);
  const id = `${name}:latest`;
  const ollama = await startOllama({ ...env, OLLAMA_MODELS: join(TOOLS, "ollama-models") });
  try {
    const { models } = await ollama.get("/api/tags");
    if (!models.some((model) => model.name === id)) await install(ollama, name);
  } catch (error) {
    await ollama.close();
    throw new Error(`${REPOSITORIES.get(name)} could not be installed. ${CHOICES} ${error.message}`);
  }
  return Object.assign(ollama, { id });
}
