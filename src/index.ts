/** The extension's wiring. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { CHILD_ENV } from "./child/protocol.ts";
import { lazy } from "./lazy.ts";
import { OLLAMA } from "./ollama/provider.ts";
import { Parent, pipeline } from "./run/parent.ts";
import { anticipateCall } from "./tool/anticipate.ts";
import { offerTools } from "./tool/offer.ts";
import { warn } from "./ui/output.ts";
import { completeRole, sub } from "./ui/sub.ts";

const spill = lazy(() => import("./models/spill.ts"));

export default function piSubagent(pi: ExtensionAPI): void {
  if (process.env[CHILD_ENV]) return;

  let session: { parent: Parent; offer: ReturnType<typeof offerTools> } | undefined;
  /** A program on the SDK need not send `session_start`, so whichever event comes first opens the session. */
  const look = (ctx: ExtensionContext): NonNullable<typeof session> => {
    if (!session) {
      const parent = new Parent(pi, ctx, (text) => warn(ctx, text));
      session = { parent, offer: offerTools(parent) };
    }
    session.parent.look();
    return session;
  };

  pi.on("session_start", (_event, ctx) => look(ctx).offer());
  pi.on("before_agent_start", (event, ctx) => look(ctx).offer(event.systemPromptOptions));
  pi.on("message_update", (event) => session && anticipateCall(session.parent, event));
  // While the parent's server reads the prompt, this process has nothing else to do.
  pi.on("before_provider_request", () => void setTimeout(pipeline, 20).unref());
  pi.on("turn_end", () => session?.parent.endTurn());
  pi.on("agent_end", (_event, { model }) => {
    if (model?.provider !== OLLAMA) return;
    void spill().then(async ({ spillNotice }) => session?.parent.warn(...(await spillNotice(model))));
  });
  pi.on("session_shutdown", () => session?.parent.close());

  pi.registerCommand("sub", {
    description: "Run a role yourself: /sub <role> <task>",
    getArgumentCompletions: (prefix) => (session ? completeRole(session.parent, prefix) : null),
    handler: (args, ctx) => sub(look(ctx).parent, args),
  });
}
