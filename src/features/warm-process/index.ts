/** Boots a child before its call has come, and keeps a spare for the next one. */
import { existsSync } from "node:fs";
import { Type } from "typebox";
import { load } from "../../kernel/concurrency.ts";
import type { Feature } from "../../kernel/feature.ts";
import { statePath } from "../../kernel/paths.ts";
import { TOOL } from "../../kernel/roles/tool-table.ts";
import type { Session } from "../../kernel/session/open.ts";
import type { WarmLauncher } from "./launcher.ts";

declare module "../../kernel/extension-points.ts" {
  interface SettingsData {
    keepSpareSeconds?: number;
  }
  interface SessionData {
    warmLauncher?: WarmLauncher;
  }
}

async function warmLauncherOf(session: Session): Promise<WarmLauncher> {
  const { WarmLauncher } = await load(() => import("./launcher.ts"));
  session.warmLauncher ??= new WarmLauncher(session);
  return session.warmLauncher;
}

function watchForCalls(session: Session): void {
  const { pi, ctx, setups, on } = session;
  pi.on("message_update", async ({ assistantMessageEvent: update }) => {
    if (update.type !== "toolcall_delta" && update.type !== "toolcall_end") return;
    const call = update.partial.content[update.contentIndex];
    if (call?.type === "toolCall" && call.name === TOOL)
      await (await warmLauncherOf(session)).anticipate(call, update.type === "toolcall_end");
  });

  // A project that has delegated before is likely to again.
  const bootSpare = async (): Promise<void> => {
    const { cwd, settings } = setups.current;
    if (!settings.keepSpareSeconds || !existsSync(statePath("runs"))) return;
    if ((await load(() => import("../records/store.ts"))).hasRunIn(cwd))
      await (await warmLauncherOf(session)).bootSpare();
  };
  let booting: Promise<void> | undefined;
  const bootOnce = (): void => {
    booting ??= bootSpare().catch(() => {}); // a call meets the same error, and reports it
  };
  // Without a UI the first prompt is already waiting, and goes first.
  if (ctx.hasUI) bootOnce();
  else pi.on("after_provider_response", bootOnce);
  on.closing.push(() => booting);
}

const feature: Feature = {
  name: "warm-process",
  needs: ["guards", "records"],
  settings: {
    keepSpareSeconds: Type.Number({
      minimum: 0,
      maximum: 1e6,
      default: 600,
      description: "Seconds for which a spare child process waits for the next call; `0` is off",
    }),
  },
  onSession: { load: async () => watchForCalls },
  onFirstUse: { load: async () => async (session) => void (await warmLauncherOf(session)) },
  onChildIdle: { load: async () => (await import("./warm-up.ts")).warmUp },
};

export default feature;
