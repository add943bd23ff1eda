/** The wiring of one parent session: which of Pi's events goes where. */
import type {
  ExtensionAPI,
  ExtensionContext,
  NormalizedBuildSystemPromptOptions,
  SessionShutdownEvent,
} from "@earendil-works/pi-coding-agent";
import { createService, type SubagentService } from "../api/service.ts";
import { lazy } from "../core/concurrency.ts";
import { NATIVE_OLLAMA } from "../core/native-ollama.ts";
import { isDisposed, onDispose } from "../host/disposal.ts";
import { loadPipeline, Runs } from "../run/runs.ts";
import { dropUnsavedConversations } from "../store/conversations.ts";
import { offerTools } from "../tool/offer.ts";
import { ANSWER_MESSAGE, Outbox } from "../tool/outbox.ts";
import { anticipateCall } from "../tool/subagent.ts";
import { cardRenderers, messageRenderer } from "../ui/card.ts";
import { type Commands, createCommands } from "../ui/commands.ts";
import { showWidget } from "../ui/widget.ts";
import { keepAccounts } from "./accounts.ts";
import { createHost } from "./host.ts";
import { createSetups } from "./setups.ts";

const asRole = lazy(() => import("../ui/as-role.ts"));
const servers = lazy(() => import("../models/servers/identify.ts"));

export interface Session {
  beforePrompt(prompt: NormalizedBuildSystemPromptOptions): void;
  commands: Commands;
  service: SubagentService;
  close(reason: SessionShutdownEvent["reason"]): Promise<void>;
}

export async function openSession(pi: ExtensionAPI, ctx: ExtensionContext, isReload: boolean): Promise<Session> {
  const shownWarnings = new Set<string>();
  const host = createHost(ctx, shownWarnings);
  const setups = createSetups(pi, ctx, host, shownWarnings);
  const role = pi.getFlag("role");
  const applyRole =
    typeof role === "string" ? await (await asRole()).actAs(pi, ctx, host, setups.current, role, isReload) : undefined;

  const runs = new Runs(host);
  runs.onStart(keepAccounts(pi, ctx, host, setups));
  runs.onStart((run) => showWidget(run, runs, ctx));
  const outbox = new Outbox(pi, ctx, runs, setups);
  const offer = offerTools(pi, host, runs, setups, outbox, cardRenderers(runs));
  offer();
  pi.registerMessageRenderer(ANSWER_MESSAGE, messageRenderer(runs));

  pi.on("message_update", (event) => anticipateCall(event, runs, setups.current));
  // While the parent's server reads the prompt, this process has nothing else to do. A call reports a failed import.
  pi.on("before_provider_request", () => {
    setTimeout(() => loadPipeline().catch(() => {}), 20).unref();
  });
  pi.on("turn_end", () => runs.endTurn());
  pi.on("agent_end", (_event, { model }) => {
    if (model?.provider !== NATIVE_OLLAMA) return;
    servers().then(
      async ({ spillNotice }) => host.warn(...(await spillNotice(model))),
      () => {},
    );
  });

  const close = async (reason: SessionShutdownEvent["reason"]): Promise<void> => {
    stopWatching();
    outbox.pause();
    await runs.close();
    if (!isDisposed(ctx)) outbox.flush();
    if (reason !== "reload") dropUnsavedConversations(host.session);
  };
  const stopWatching = onDispose(ctx, () => void close("quit"));

  return {
    beforePrompt(prompt) {
      setups.load();
      applyRole?.(prompt);
      offer(prompt);
    },
    commands: createCommands({ pi, ctx, host, runs, setups }),
    service: createService(host, runs, setups),
    close,
  };
}
