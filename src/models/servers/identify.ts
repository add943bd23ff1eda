/** Where a model's server is, and which kind of server it is. */
import { BlockList, isIP } from "node:net";
import type { Api, Model } from "@earendil-works/pi-ai";
import { isNativeOllama } from "../../core/native-ollama.ts";
import type { Address } from "../../core/protocol.ts";
import { type Get, prober, type ServerKind } from "./kind.ts";
import { llamaCpp, llamaCppRouter } from "./llama-cpp.ts";
import { ollama } from "./ollama.ts";

/** The first kind that recognises a server wins. */
const KINDS: ServerKind[] = [llamaCppRouter, llamaCpp, ollama];
const UNKNOWN: Server = { kind: { detect: async () => undefined }, slots: 8 };

const LOCAL_NAME = /^[^.]+$|\.(local|localhost|localdomain|lan|home|home\.arpa|internal|ts\.net)$/;
const LOCAL_RANGES = "0.0.0.0/32 127.0.0.0/8 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 ::1/128 fc00::/6";

export interface Server {
  kind: ServerKind;
  slots: number;
  isUnsure?: boolean;
}

export function addressOf(model: Model<Api>, apiKey?: string): Address {
  const url = URL.parse(model.baseUrl);
  return {
    key: url?.host ? url.origin.replace(/\/\/(localhost|0\.0\.0\.0|\[::1\])(?=:|$)/, "//127.0.0.1") : model.provider,
    root: model.baseUrl.replace(/(\/v1)?\/*$/, ""),
    local: isNativeOllama(model) || model.provider === "llama.cpp" || isLocalHost(url?.hostname ?? ""),
    headers: apiKey ? { authorization: `Bearer ${apiKey}` } : {},
  };
}

function isLocalHost(hostname: string): boolean {
  const host = hostname.replace(/[[\]]/g, "");
  if (!isIP(host)) return LOCAL_NAME.test(host);
  const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 4 ? "ipv4" : "ipv6");
  const ranges = new BlockList();
  for (const range of LOCAL_RANGES.split(" ")) {
    const [network = "", prefix] = range.split("/");
    ranges.addSubnet(network, Number(prefix), familyOf(network));
  }
  return ranges.check(host, familyOf(host));
}

/** A server on the internet is never probed. */
export async function identify(address: Address): Promise<Server> {
  if (!address.local) return UNKNOWN;
  const probe = prober(address);
  let isUnsure = false;
  const get: Get = async <Body>(path: string) => {
    const answer = await probe<Body>(path);
    isUnsure ||= answer.status === 0;
    return answer;
  };
  const candidates = await Promise.all(KINDS.map(async (kind) => ({ kind, found: await kind.detect(get) })));
  const { kind, found } = candidates.find((candidate) => candidate.found) ?? {};
  return kind && found ? { kind, ...found } : { ...UNKNOWN, isUnsure };
}

/** Settles once the model is loaded, or has failed to load. The child's own request then reports the failure. */
export async function loadModel(
  { root, headers }: Address,
  { kind }: Server,
  model: Model<Api>,
  signal: AbortSignal,
): Promise<void> {
  const { path, body } = kind.loadRequest?.(model) ?? {};
  if (!path) return;
  await fetch(root + path, { method: body ? "POST" : "GET", body: JSON.stringify(body), headers, signal })
    .then((response) => response.text())
    .catch(() => {});
}

/** What to tell the user if the context size that this package chose has pushed part of the model out of the GPU. */
export async function spillNotice(model: Model<Api>): Promise<string[]> {
  const loaded = isNativeOllama(model) ? await ollama.loaded(prober(addressOf(model))).catch(() => []) : [];
  if (!loaded?.some(({ id, spills }) => id === model.id && spills)) return [];
  const cause = `${model.id} does not fit the GPU with ${model.contextWindow} tokens of context, so it runs slowly`;
  return [`${cause}. Lower the setting \`ollama.contextWindow\`.`];
}
