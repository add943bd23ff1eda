/** While a child waits for its task, it runs the code of a request once, so that the real request does not load it. */
import { streamSimple } from "@earendil-works/pi-ai/compat";
import { PLACEHOLDER_PROVIDER } from "../core/protocol.ts";
import { PLACEHOLDER_MODEL } from "./start.ts";

/** Most local servers speak this API. The request ends in this process: nothing is sent. */
export async function warmUp(): Promise<void> {
  const model = { ...PLACEHOLDER_MODEL, provider: PLACEHOLDER_PROVIDER, api: "openai-completions", baseUrl: "data:," };
  const messages = [{ role: "user" as const, content: "", timestamp: 0 }];
  await streamSimple(model, { messages }, { apiKey: "none", maxRetries: 0, fetch: () => fetch("data:,") }).result();
}
