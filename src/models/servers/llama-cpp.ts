/** llama.cpp's server: with one model, or as a router that loads several. */
import type { ServerKind } from "./kind.ts";

type Props = { role: string; total_slots: number };
type Models = { data: { id: string; status?: { value: string } }[] };

export const llamaCpp: ServerKind = {
  async detect(get) {
    const { status, body } = await get<Props>("/props");
    if (body.total_slots) return { slots: body.total_slots };
    // While llama.cpp loads its model, it answers 503 to everything.
    return status === 503 ? { slots: 1, isUnsure: true } : undefined;
  },
};

export const llamaCppRouter: ServerKind = {
  detect: async (get) => ((await get<Props>("/props")).body.role === "router" ? { slots: 1 } : undefined),

  async loaded(get) {
    const loaded = (await get<Models>("/models")).body.data?.filter(({ status }) => status?.value === "loaded");
    // Without `autoload=false`, asking about a model would load it again if it has just been unloaded.
    const slotsOf = async (id: string): Promise<number | undefined> =>
      (await get<Props>(`/props?model=${encodeURIComponent(id)}&autoload=false`)).body.total_slots;
    return loaded && Promise.all(loaded.map(async ({ id }) => ({ id, slots: await slotsOf(id) })));
  },

  loadRequest: ({ id }) => ({ path: `/props?model=${encodeURIComponent(id)}` }),
};
