/** Pi's public way to give one process a key is `--api-key`, which would show the key in a process list. */
import type { ModelRegistry, ModelRuntime } from "@earendil-works/pi-coding-agent";

export async function setApiKey(registry: ModelRegistry, provider: string, key: string): Promise<void> {
  const { runtime } = registry as unknown as { runtime: ModelRuntime };
  await runtime.setRuntimeApiKey(provider, key);
}
