import { Ollama } from "ollama/browser";

/** The package's own `abort()` does nothing until headers arrive, which is after the queue, the load and the prefill. */
export function connect(host: string, signal: AbortSignal | undefined, send: typeof fetch = fetch): Ollama {
  return new Ollama({ host, fetch: (url, init) => send(url, { ...init, signal }) });
}
