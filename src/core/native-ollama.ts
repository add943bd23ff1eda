/** What the rest of the package knows of the bundled Ollama provider. */
import type { Api, Model } from "@earendil-works/pi-ai";

/** Not `ollama`: registering that would replace a user's own provider of that name. It names the API too. */
export const NATIVE_OLLAMA = "ollama-native";

/** Hands a child its model as JSON, so that the child asks the server nothing and uses the parent's context size. */
export const MODEL_ENV = "PI_SUBAGENT_OLLAMA_MODEL";

export interface OllamaModel extends Model<Api> {
  ollama: { tools: boolean; keepAlive?: string | number; numPredict?: number };
}

export function isNativeOllama(model: Model<Api>): model is OllamaModel {
  return model.provider === NATIVE_OLLAMA && "ollama" in model;
}

/** The command is offered only for a name that is safe to paste into a shell. */
export function pullHint(id: string): string {
  return `To install it on Ollama, run \`ollama pull ${/^\w[\w.:/-]*$/.test(id) ? id : "…"}\`.`;
}
