/** What each installed model can do. `/api/show` reads the model's file, so its answers are kept on disk by digest. */
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Ollama } from "ollama/browser";
import { statePath } from "../core/paths.ts";

export interface Facts {
  capabilities: string[];
  trainedLength?: number;
  /** From the Modelfile. */
  numCtx?: number;
  /** From the Modelfile; 0 if it sets no limit. An entry without this key is read again. */
  numPredict?: number;
}

/** By digest. A model that the server cannot describe is left out. */
export async function learnFacts(
  client: Ollama,
  models: { name: string; digest: string }[],
): Promise<Map<string, Facts>> {
  const file = statePath("ollama-models.json");
  // A cache that is missing, torn or read-only only costs time.
  const known = await readFile(file, "utf8")
    .then((text) => new Map<string, Facts>(JSON.parse(text)))
    .catch(() => new Map<string, Facts>());
  const unknown = models.filter(({ digest }) => known.get(digest)?.numPredict === undefined);
  if (unknown.length === 0) return known;
  await Promise.allSettled(unknown.map(async ({ name, digest }) => known.set(digest, await ask(client, name))));
  await mkdir(dirname(file), { recursive: true, mode: 0o700 })
    .then(() => writeFile(file, JSON.stringify([...known].slice(-500))))
    .catch(() => {});
  return known;
}

async function ask(client: Ollama, model: string): Promise<Facts> {
  const { capabilities = ["completion"], model_info, parameters } = await client.show({ model });
  const info = (model_info ?? {}) as unknown as Record<string, unknown>; // typed as a Map, but plain JSON
  return {
    capabilities,
    trainedLength: Number(info[`${info["general.architecture"]}.context_length`]) || undefined,
    numCtx: Number(/^num_ctx\s+(\d+)/m.exec(parameters ?? "")?.[1]) || undefined,
    numPredict: Number(/^num_predict\s+(\d+)/m.exec(parameters ?? "")?.[1] ?? 0),
  };
}
