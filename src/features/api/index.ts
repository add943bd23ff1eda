/** The code API, `pi-subagent/api`. */
import { load, shared } from "../../kernel/concurrency.ts";
import type { Feature } from "../../kernel/feature.ts";
import { onDispose } from "../../kernel/host/disposal.ts";
import type { SubagentService } from "./service.ts";

/** A program has its own copy of client.js, which may be of any release, so this name can never change. */
const SERVICE_REGISTRY = "doors";
/** One for each open session. */
const serviceOpeners = shared<(() => Promise<SubagentService>)[]>(SERVICE_REGISTRY, () => []);

const feature: Feature = {
  name: "api",
  needs: ["transcript"],
  onLoad(pi, entry) {
    let unregister = (): void => {};
    pi.on("session_start", (_event, ctx) => {
      unregister();
      const open = async (): Promise<SubagentService> => {
        const session = await entry.use(ctx);
        return (await load(() => import("./service.ts"))).createService(session);
      };
      const opener = Object.assign(open, { sessionManager: ctx.sessionManager });
      serviceOpeners.push(opener);
      const stopWatching = onDispose(ctx, () => unregister());
      unregister = () => {
        stopWatching();
        if (serviceOpeners.includes(opener)) serviceOpeners.splice(serviceOpeners.indexOf(opener), 1);
      };
    });
    pi.on("session_shutdown", () => unregister());
  },
};

export default feature;
