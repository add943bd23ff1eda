/** The wiring of one parent session: which of Pi's events goes where. */

import type {
  ExtensionAPI,
  ExtensionContext,
  NormalizedBuildSystemPromptOptions,
  SessionShutdownEvent,
} from "@earendil-works/pi-coding-agent";
import { type Door, openDoor } from "./api/door.ts";
import { lazy } from "./lazy.ts";
import { OLLAMA } from "./ollama/provider.ts";
import { keepAccounts } from "./run/accounts.ts";
import { dropUnsavedConversations } from "./run/conversations.ts";
import { ANSWER_MESSAGE } from "./run/message.ts";
import { Outbox } from "./run/outbox.ts";
import { Parent, pipeline } from "./run/parent.ts";
import { anticipateCall } from "./tool/anticipate.ts";
import { offerTools } from "./tool/offer.ts";
import { addRoleList } from "./tool/subagent.ts";
import { cardRenderers, messageRenderer } from "./ui/card.ts";
import { type Commands, commands } from "./ui/commands.ts";
import { warn } from "./ui/output.ts";
import { showWidget } from "./ui/widget.ts";

const asRole = lazy(() => import("./ui/as-role.ts"));
const spill = lazy(() => import("./models/spill.ts"));

export interface Session {
  beforePrompt(prompt: NormalizedBuildSystemPromptOptions): void;
  commands: Commands;
  door: Door;
  close(reason: SessionShutdownEvent["reason"]): Promise<void>;
}

export async function openSession(pi: ExtensionAPI, ctx: ExtensionContext, reloaded: boolean): Promise<Session> {
  // A program can dispose of its session with no event, and any use of `ctx` throws from then on.
  const screen = { hasUI: ctx.hasUI, ui: ctx.ui };
  const parent = new Parent(pi, ctx, (text) => warn(screen, text));
  keepAccounts(parent);
  showWidget(parent);
  const outbox = new Outbox(parent);
  const offer = offerTools(parent, outbox, cardRenderers(parent.runs));
  offer();
  pi.registerMessageRenderer(ANSWER_MESSAGE, messageRenderer(parent.runs));
  const role = pi.getFlag("role");
  const shape = typeof role === "string" ? await (await asRole()).actAs(parent, role, reloaded) : undefined;

  pi.on("message_update", (event) => anticipateCall(parent, event));
  // While the parent's server reads the prompt, this process has nothing else to do.
  pi.on("before_provider_request", () => void setTimeout(pipeline, 20).unref());
  pi.on("turn_end", (event) => {
    parent.endTurn();
    return outbox.attach(event);
  });
  pi.on("agent_before_settle", (event) => outbox.beforeSettle(event));
  pi.on("agent_settled", ({ aborted }) => outbox.settled(aborted));
  pi.on("agent_end", (_event, { model }) => {
    if (model?.provider !== OLLAMA) return;
    void spill().then(async ({ spillNotice }) => parent.warn(...(await spillNotice(model))));
  });

  return {
    beforePrompt(prompt) {
      parent.look();
      const ours = offer();
      shape?.(prompt);
      if (ours) addRoleList(parent, prompt);
    },
    commands: commands(parent),
    door: openDoor(parent),
    async close(reason) {
      await parent.close();
      outbox.close();
      if (reason !== "reload") dropUnsavedConversations(ctx);
    },
  };
}
