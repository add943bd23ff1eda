// A private Ollama with SmolLM3-3B, which is downloaded from Hugging Face and converted once, into .tools/.
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { need, pythonWith, ROOT, TOOLS } from "../../scripts/programs.mjs";
import { startOllama } from "./servers.ts";

const ID = "smollm3:latest";
const REPOSITORY = "HuggingFaceTB/SmolLM3-3B";
const RECIPE = join(ROOT, "integration", "smollm3");
const DOWNLOAD = `import sys, huggingface_hub
huggingface_hub.snapshot_download(sys.argv[1], local_dir=sys.argv[2], allow_patterns=["*.json", "*.safetensors", "*.jinja"])`;

async function install(ollama) {
  const folder = join(TOOLS, "smollm3");
  console.error(`Downloading ${REPOSITORY} (6 GB) into ${folder}. It needs 16 GB there for a while, and 2 GB after.`);
  mkdirSync(folder, { recursive: true });
  const python = pythonWith("huggingface_hub", "gguf", "numpy");
  need("llama-server"); // its package has llama-quantize
  const run = execa({ cwd: folder });
  await run(python, ["-c", DOWNLOAD, REPOSITORY, "download"]);
  await run(python, [join(RECIPE, "convert.py"), "download", "bf16.gguf"]);
  await run("llama-quantize", ["bf16.gguf", "smollm3.gguf", "Q4_0"]);
  copyFileSync(join(RECIPE, "Modelfile"), join(folder, "Modelfile"));
  await ollama.cli("create", ID, "-f", join(folder, "Modelfile"));
  rmSync(folder, { recursive: true });
}

/** Returns the server, with the model's `id`. */
export async function startLiveOllama() {
  const ollama = await startOllama({ OLLAMA_MODELS: join(TOOLS, "ollama-models") });
  try {
    const { models } = await ollama.get("/api/tags");
    if (!models.some(({ name }) => name === ID)) await install(ollama);
  } catch (error) {
    await ollama.close();
    throw new Error(`${REPOSITORY} could not be installed. Name a model of your own instead. ${error.message}`);
  }
  return Object.assign(ollama, { id: ID });
}
