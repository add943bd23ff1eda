/** What a model's server is, how much it takes at once, and what it has loaded. */
import type { Api, Model } from "@earendil-works/pi-ai";
import { ollamaVariable } from "../ollama/host.ts";
import { isOurs } from "../ollama/provider.ts";

const PROBE_MS = 1500;
const LOCAL =
  /^([^.:]+|.*\.(local|lan|home|internal|ts\.net)|(127|10|192\.168|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.[\d.]+|\[(::1|f[cde].*)\])$/;

export interface Address {
  /** The origin, with one spelling for this machine. */
  key: string;
  /** The base URL, without `/v1`. */
  root: string;
  local: boolean;
  headers: Record<string, string>;
}

export interface Server {
  kind: "ollama" | "llama.cpp" | "router" | "other";
  /** For each model on Ollama and a router; else for the whole server. */
  slots: number;
  /** The server gave no clear answer, so it is asked again. */
  unsure?: boolean;
}

export interface Loaded {
  id: string;
  contextLength?: number;
  /** Part of it is on the GPU, and part is not. */
  spills?: boolean;
  slots?: number;
}

export function addressOf(model: Model<Api>, apiKey?: string): Address {
  const url = URL.parse(model.baseUrl);
  return {
    key: url?.host ? url.origin.replace(/\/\/(localhost|0\.0\.0\.0|\[::1\])(?=:|$)/, "//127.0.0.1") : model.provider,
    root: model.baseUrl.replace(/(\/v1)?\/*$/, ""),
    local: isOurs(model) || model.provider === "llama.cpp" || LOCAL.test(url?.hostname ?? ""),
    headers: apiKey ? { authorization: `Bearer ${apiKey}` } : {},
  };
}

/** Ollama reports `name` as `name:latest`. */
export function loadedName({ kind }: Server, id: string): string {
  return kind === "ollama" && !/:[^/]*$/.test(id) ? `${id}:latest` : id;
}

/** `status` is 0 where nothing answered, and `body` empty where the answer is not JSON: any server may be there. */
async function get<Body>({ root, headers }: Address, path: string): Promise<{ status: number; body: Partial<Body> }> {
  const response = await fetch(root + path, { headers, signal: AbortSignal.timeout(PROBE_MS) }).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  return { status: response?.status ?? 0, body: body ?? {} };
}

type Props = { role: string; total_slots: number };
type Running = { models: { name: string; size: number; size_vram: number; context_length: number }[] };
type Routed = { data: { id: string; status?: { value: string } }[] };

export async function identify(address: Address): Promise<Server> {
  if (!address.local) return { kind: "other", slots: 8 };
  const [running, props] = await Promise.all([get<Running>(address, "/api/ps"), get<Props>(address, "/props")]);
  if (props.body.role === "router") return { kind: "router", slots: 1 };
  if (props.body.total_slots) return { kind: "llama.cpp", slots: props.body.total_slots };
  if (Array.isArray(running.body.models)) {
    return { kind: "ollama", slots: Math.max(1, Math.floor(Number(ollamaVariable("OLLAMA_NUM_PARALLEL"))) || 1) };
  }
  // While llama.cpp loads, it answers 503 to everything.
  if (props.status === 503) return { kind: "llama.cpp", slots: 1, unsure: true };
  return { kind: "other", slots: 8, unsure: props.status === 0 || running.status === 0 };
}

/** Undefined for a server that doesn't load models on demand, or doesn't answer. */
export async function loadedOn(address: Address, { kind }: Pick<Server, "kind">): Promise<Loaded[] | undefined> {
  if (kind === "ollama") {
    return (await get<Running>(address, "/api/ps")).body.models?.map(({ name, size, size_vram, context_length }) => ({
      id: name,
      contextLength: context_length,
      spills: size_vram > 0 && size_vram < size,
    }));
  }
  const routed = kind === "router" ? (await get<Routed>(address, "/models")).body.data : undefined;
  const withSlots = async ({ id }: { id: string }): Promise<Loaded> => {
    // Without `autoload=false`, asking would load it again if it has just gone.
    const props = await get<Props>(address, `/props?model=${encodeURIComponent(id)}&autoload=false`);
    return { id, slots: props.body.total_slots };
  };
  return routed && Promise.all(routed.filter(({ status }) => status?.value === "loaded").map(withSlots));
}

/** Settles once the model is loaded, or has failed to. The child's own request meets the same failure, and reports it. */
export async function load(
  { root, headers }: Address,
  { kind }: Server,
  model: Model<Api>,
  signal: AbortSignal,
): Promise<void> {
  const options = isOurs(model) ? { num_ctx: model.contextWindow } : {};
  const body = JSON.stringify({ model: model.id, messages: [], stream: false, options });
  const request =
    kind === "ollama"
      ? fetch(`${root}/api/chat`, { method: "POST", body, headers, signal })
      : fetch(`${root}/props?model=${encodeURIComponent(model.id)}`, { headers, signal });
  await request.then((response) => response.text()).catch(() => {});
}
