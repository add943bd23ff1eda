/** While a child waits for its task, it loads the code that the task may need. */

import { streamSimple } from "@earendil-works/pi-ai/compat";
import { PLACEHOLDER_MODEL } from "../../kernel/child/start.ts";
import { load } from "../../kernel/concurrency.ts";
import { PLACEHOLDER_PROVIDER } from "../../kernel/protocol.ts";
import { features } from "../../kernel/registry.ts";
import { addedTools } from "../../kernel/roles/tool-table.ts";

export async function warmUp(): Promise<void> {
  const parts = [
    ...addedTools(),
    ...features().flatMap(({ child = {} }) => Object.values(child).filter(({ when }) => !when)),
  ];
  for (const { load: importer } of parts) if (importer) await load<unknown>(importer);

  // Most local servers speak this API. The request ends in this process: nothing is sent.
  const model = { ...PLACEHOLDER_MODEL, provider: PLACEHOLDER_PROVIDER, api: "openai-completions", baseUrl: "data:," };
  const messages = [{ role: "user" as const, content: "", timestamp: 0 }];
  await streamSimple(model, { messages }, { apiKey: "none", maxRetries: 0, fetch: () => fetch("data:,") }).result();
}
