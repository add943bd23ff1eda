/** A run's place on its server: the wait, what the user is told of it, and the loading of its model. */
import type { Obstacle } from "../models/policy.ts";
import { queueFor, type Slot } from "../models/queue.ts";
import { type Address, addressOf, load } from "../models/server.ts";
import { spillNotice } from "../models/spill.ts";
import type { JobOnModel } from "./job.ts";

/** A child takes longer to boot than a short one takes to answer. */
const BOOT_AHEAD = 2;

export interface RunSlot extends Slot {
  address: Address;
  goOneAtATime(): void;
}

/** `onNext` is called, again and again, while the run is near the head of the line. */
export async function takeSlot({ parent, model, run }: JobOnModel, onNext: () => void): Promise<RunSlot> {
  const { provider } = model;
  const bare = addressOf(model);
  const address = bare.local ? addressOf(model, await parent.ctx.modelRegistry.getApiKeyForProvider(provider)) : bare;
  const queue = queueFor(address);
  const setting = (key: string): string => `servers.${provider}.${key}`;
  const describe = (why: Obstacle, behind: string[]): string => {
    if (why === "slots") return `queued for a slot behind ${behind.join(", ")} (${setting("slots")})`;
    const rival = why === "parent" ? "the parent" : behind.join(", ") || "an earlier call";
    return `queued until ${rival} frees the GPU (${setting("models")})`;
  };

  const slot = await queue.take({
    model: model.id,
    limits: parent.serverLimits(provider),
    signal: run.signal,
    parent() {
      const busy = run.detached ? parent.modelAtWork() : undefined;
      return busy && addressOf(busy).key === address.key ? busy.id : undefined;
    },
    onWait(why, place, behind) {
      run.update({ waiting: describe(why, behind) });
      if (place < BOOT_AHEAD) onNext();
    },
  });

  // The model loads while the child finishes booting.
  const released = new AbortController();
  run.update({ waiting: undefined, loading: slot.cold });
  void (slot.cold ? load(address, slot.server, model, released.signal) : Promise.resolve()).then(async () => {
    if (released.signal.aborted) return;
    run.update({ loading: false });
    parent.warn(...(await spillNotice(model)));
  });

  const { release } = slot;
  return Object.assign(slot, {
    address,
    release(): void {
      released.abort();
      run.update({ loading: false });
      release();
    },
    goOneAtATime(): void {
      queue.oneAtATime = true;
      const fix = `Set \`${setting("slots")}\` to 1, or start llama-server with \`-np\` and a larger \`-c\`.`;
      parent.warn(`the slots of ${address.key} share one context, and it ran out. Children now take turns. ${fix}`);
    },
  });
}
