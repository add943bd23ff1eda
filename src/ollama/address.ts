/** Where Ollama is, read as Ollama's own client reads `OLLAMA_HOST`. The `ollama` package ignores that variable. */
import { isIPv6 } from "node:net";

/** A server may listen on all addresses, but a client needs one. */
const CONNECTABLE: Record<string, string> = { "": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]" };

export function ollamaVariable(name: string): string {
  return (process.env[name] ?? "").replace(/^[\s"']+|[\s"']+$/g, "");
}

/** Undefined if it cannot be a URL. */
export function ollamaUrl(host: string): string | undefined {
  const full = host === "ollama.com" ? "https://ollama.com" : host;
  const [, scheme, address = "", path = ""] = /^(?:(\w+):\/\/)?([^/]*)(.*)$/s.exec(full) ?? [];
  const [, name = "", typedPort = ""] = isIPv6(address)
    ? ["", `[${address}]`]
    : (/^(\[.*\]|[^:]*):?(.*)$/s.exec(address) ?? []);
  const usualPort = scheme ? "" : ":11434";
  const port = /^\d+$/.test(typedPort) && Number(typedPort) < 65536 ? `:${typedPort}` : usualPort;
  return URL.parse(`${scheme ?? "http"}://${CONNECTABLE[name] ?? name}${port}${path}`)?.href.replace(/\/+$/, "");
}

export function isOnThisMachine(url: string): boolean {
  return /^https?:\/\/(127\.|localhost\b|\[::1\])/.test(url);
}
