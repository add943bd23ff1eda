/** What the queue needs to know of one kind of model server, and the means to ask a server. */
import type { Api, Model } from "@earendil-works/pi-ai";
import type { Address } from "../../core/protocol.ts";

const PROBE_MS = 1500;

/** `status` is 0 if nothing answered, and `body` is empty if the answer is not JSON: any program may be listening. */
export type Get = <Body>(path: string) => Promise<{ status: number; body: Partial<Body> }>;

export interface LoadedModel {
  id: string;
  contextLength?: number;
  /** Only part of the model fits the GPU. */
  spills?: boolean;
  slots?: number;
}

export interface ServerKind {
  /** Undefined if the server is of another kind. `isUnsure` means that the server should be asked again. */
  detect(get: Get): Promise<{ slots: number; isUnsure?: boolean } | undefined>;
  /** For a server that loads models on demand, whose `slots` are then for each model. Undefined if it doesn't answer. */
  loaded?(get: Get): Promise<LoadedModel[] | undefined>;
  /** The request that makes the server load a model. */
  loadRequest?(model: Model<Api>): { path: string; body?: object };
  /** The model's name in the list of loaded models, if that differs from its id. */
  loadedName?(id: string): string;
}

/** Asks for each path only once, so that several kinds can look at one answer. */
export function prober({ root, headers }: Address): Get {
  const get = async (path: string): ReturnType<Get> => {
    const response = await fetch(root + path, { headers, signal: AbortSignal.timeout(PROBE_MS) }).catch(
      () => undefined,
    );
    const body = await response?.json().catch(() => undefined);
    return { status: response?.status ?? 0, body: body ?? {} };
  };
  const answers = new Map<string, ReturnType<Get>>();
  return ((path) => answers.get(path) ?? answers.set(path, get(path)).get(path)) as Get;
}
