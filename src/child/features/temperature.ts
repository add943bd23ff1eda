/** Pi has no flag for the temperature, so it goes into each request, where that API has it. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { OLLAMA } from "../../ollama/provider.ts";

const NESTED_IN: Record<string, string> = {
  [OLLAMA]: "options",
  "google-generative-ai": "config",
  "google-vertex": "config",
  "google-interactions": "generation_config",
  "bedrock-converse-stream": "inferenceConfig",
};

export function setTemperature(pi: ExtensionAPI, temperature: number): void {
  pi.on("before_provider_request", ({ payload }, ctx) => {
    const fields = payload as Record<string, object | undefined>;
    const key = NESTED_IN[ctx.model?.api ?? ""];
    return key ? { ...fields, [key]: { ...fields[key], temperature } } : { ...fields, temperature };
  });
}
