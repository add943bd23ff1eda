// A private Ollama with a small open instruct model from Hugging Face, cached in .tools/.
import { createWriteStream, existsSync, mkdirSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { TOOLS } from "../../scripts/programs.mjs";
import { startOllama } from "./servers.ts";

/** How a model is told of its tools, how it writes a call, and how it gets the result. */
const HERMES = {
  offer: `You may call these functions:\n<tools>\n{{ .Tools }}\n</tools>\nWrite each call as:\n<tool_call>\n{"name": <function name>, "arguments": <JSON object>}\n</tool_call>`,
  call: `<tool_call>\n{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}\n{{ end }}</tool_call>`,
  result: "<tool_response>\n{{ .Content }}\n</tool_response>",
};
const SMOL = {
  offer: `You have access to the following tools:\n<tools>{{ .Tools }}</tools>\n\nA tool call MUST strictly adhere to the following format, with NO other text:\n<tool_call>[\n{"name": "func_name1", "arguments": {"argument1": "value1"}}\n]</tool_call>`,
  call: `<tool_call>[{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}]</tool_call>`,
  result: "The tool returned:\n{{ .Content }}\n\nIf that is enough, answer now in plain words.",
};

/** In order of preference. */
const MODELS = [
  ["Qwen/Qwen3-0.6B", HERMES],
  ["Qwen/Qwen2.5-0.5B-Instruct", HERMES],
  ["HuggingFaceTB/SmolLM2-1.7B-Instruct", SMOL],
  ["HuggingFaceTB/SmolLM2-135M-Instruct"],
];

function chatTemplate(tools) {
  const offer = tools ? `{{ if .Tools }}\n\n${tools.offer}{{ end }}` : "";
  const call = tools ? `{{ if .ToolCalls }}${tools.call}{{ end }}` : "";
  return [
    `<|im_start|>system\n{{ .System }}${offer}<|im_end|>\n{{ range .Messages }}`,
    `{{ if eq .Role "user" }}<|im_start|>user\n{{ .Content }}<|im_end|>\n`,
    `{{ else if eq .Role "tool" }}<|im_start|>user\n${tools?.result ?? "{{ .Content }}"}<|im_end|>\n`,
    `{{ else if eq .Role "assistant" }}<|im_start|>assistant\n{{ .Content }}${call}<|im_end|>\n`,
    "{{ end }}{{ end }}<|im_start|>assistant\n",
  ].join("");
}

async function download(repository, folder) {
  mkdirSync(folder, { recursive: true });
  for (const name of [
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "model.safetensors",
  ]) {
    if (existsSync(join(folder, name))) continue;
    const response = await fetch(`https://huggingface.co/${repository}/resolve/main/${name}`);
    if (!response.ok) throw new Error(`HTTP ${response.status} for ${name}`);
    if (name === "model.safetensors") console.error(`Downloading ${repository} into ${folder}`);
    await pipeline(response.body, createWriteStream(join(folder, "partial")));
    renameSync(join(folder, "partial"), join(folder, name));
  }
}

const idOf = (repository) => `${repository.split("/")[1].toLowerCase()}:latest`;

/** Returns the server, with the model's `id` and whether it can call `tools`. */
export async function startLiveOllama() {
  const ollama = await startOllama({ OLLAMA_MODELS: join(TOOLS, "ollama-models"), OLLAMA_CONTEXT_LENGTH: "8192" });
  const installed = (await ollama.get("/api/tags")).models.map(({ name }) => name);
  const cached = MODELS.find(([repository]) => installed.includes(idOf(repository)));
  for (const [repository, tools] of cached ? [cached] : MODELS) {
    const folder = join(TOOLS, "models", repository.split("/")[1]);
    try {
      if (!cached) {
        await download(repository, folder);
        const parameters = 'PARAMETER temperature 0\nPARAMETER num_predict 400\nPARAMETER stop "<|im_end|>"\n';
        writeFileSync(join(folder, "Modelfile"), `FROM .\nTEMPLATE """${chatTemplate(tools)}"""\n${parameters}`);
        await ollama.cli(
          "create",
          idOf(repository),
          "--quantize",
          "q8_0",
          "-f",
          realpathSync(join(folder, "Modelfile")),
        );
        rmSync(folder, { recursive: true });
      }
      return Object.assign(ollama, { id: idOf(repository), tools: Boolean(tools) });
    } catch (error) {
      console.error(`${repository} is not to be had: ${error.message.slice(-300)}`);
    }
  }
  await ollama.close();
  throw new Error("No model could be downloaded. Name one of yours in PI_SUBAGENT_TEST_MODEL.");
}
