import type { Api, Model } from "@earendil-works/pi-ai";
import { isOurs } from "../ollama/provider.ts";
import { addressOf, loadedOn } from "./server.ts";

/** What to tell the user if the context size that we chose has pushed part of the model out of the GPU. */
export async function spillNotice(model: Model<Api>): Promise<string[]> {
  const loaded = isOurs(model) ? await loadedOn(addressOf(model), { kind: "ollama" }) : undefined;
  if (!loaded?.some(({ id, spills }) => id === model.id && spills)) return [];
  const cause = `${model.id} does not fit the GPU with ${model.contextWindow} tokens of context, so it runs slowly`;
  return [`${cause}. Lower the setting \`ollama.contextWindow\`.`];
}
