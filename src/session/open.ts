/** What every parent session needs: its roles, and the tools that offer them. The rest waits in delegation.ts. */
import { existsSync } from "node:fs";
import type {
  ExtensionAPI,
  ExtensionContext,
  NormalizedBuildSystemPromptOptions,
  SessionShutdownEvent,
} from "@earendil-works/pi-coding-agent";
import { lazy, once, shared } from "../core/concurrency.ts";
import { NATIVE_OLLAMA } from "../core/native-ollama.ts";
import { statePath } from "../core/paths.ts";
import { onDispose } from "../host/disposal.ts";
import { offerTools, TOOL } from "../tool/offer.ts";
import type { Delegation } from "./delegation.ts";
import { createHost } from "./host.ts";
import { linkTo } from "./link.ts";
import { recoverLandings } from "./recovery.ts";
import { createSetups } from "./setups.ts";

const delegating = lazy(() => import("./delegation.ts"));
const asRole = lazy(() => import("../ui/as-role.ts"));
const interrupted = lazy(() => import("./interrupted.ts"));
const cards = lazy(() => import("../ui/card.ts"));
const storedRuns = lazy(() => import("../store/runs.ts"));
const servers = lazy(() => import("../models/servers/identify.ts"));

/** What an ended session has left to say. Pi clears the screen between two sessions. */
const noticesForNextSession = shared<string[]>("notices", () => []);

export interface Session {
  beforePrompt(prompt: NormalizedBuildSystemPromptOptions): void;
  /** Loads all that runs need, so that a session which never delegates does not pay for it. */
  delegation(): Promise<Delegation>;
  close(reason: SessionShutdownEvent["reason"]): Promise<void>;
}

export async function openSession(pi: ExtensionAPI, ctx: ExtensionContext, isReload: boolean): Promise<Session> {
  const link = linkTo(pi, ctx);
  const host = createHost(link);
  const setups = createSetups(link, host);
  let loaded: Delegation | undefined;
  let isClosed = false;
  const delegation = once(async () => {
    loaded = (await delegating()).startDelegation({ pi, ctx, host, setups, link }, () => offer(undefined, true));
    return loaded;
  });

  const card = ctx.mode === "tui" ? (await cards()).registerCards(pi, () => loaded?.runs) : undefined;
  const role = pi.getFlag("role");
  const applyRole =
    typeof role === "string" ? await (await asRole()).actAs(pi, ctx, host, setups.current, role, isReload) : undefined;
  const offer = offerTools(pi, host, setups, delegation, card);
  offer();
  if (link.reload) {
    (await delegation()).runs.takeOn(link.reload.runs);
    link.reload.end();
  }
  if (!isReload && ctx.sessionManager.getBranch().some(({ type }) => type === "message"))
    await (await interrupted()).reportLostRuns(pi, ctx);
  host.warn(...noticesForNextSession.splice(0), ...(await recoverLandings(ctx.cwd)));

  // A project that has delegated before is likely to again. Without a UI the first prompt is already waiting, and goes first.
  const prepare = async (): Promise<void> => {
    if (setups.current.settings.keepSpareSeconds === 0 || !existsSync(statePath("runs"))) return;
    if ((await storedRuns()).hasRunIn(setups.current.cwd) && !isClosed)
      await (await delegation()).runs.bootSpare(setups.current);
  };
  let preparing: Promise<void> | undefined;
  const prepareOnce = (): void => {
    preparing ??= prepare().catch(() => {}); // a call meets the same error, and reports it
  };
  if (ctx.hasUI) prepareOnce();
  else pi.on("after_provider_response", prepareOnce);

  pi.on("message_update", async ({ assistantMessageEvent: update }) => {
    if (update.type !== "toolcall_delta" && update.type !== "toolcall_end") return;
    const call = update.partial.content[update.contentIndex];
    if (call?.type === "toolCall" && call.name === TOOL)
      (await delegation()).anticipate(call, update.type === "toolcall_end");
  });
  pi.on("agent_end", (_event, { model }) => {
    if (model?.provider !== NATIVE_OLLAMA) return;
    const check = async (): Promise<void> => host.warn(...(await (await servers()).spillNotice(model, host.models)));
    check().catch(() => {}); // it is only advice
  });

  const close = async (reason: SessionShutdownEvent["reason"]): Promise<void> => {
    stopWatching();
    isClosed = true;
    await preparing;
    const notice = await loaded?.close(reason);
    if (!notice) return;
    // On quitting, the TUI is gone by the time the process exits.
    if (reason === "quit") process.once("exit", () => console.error(`pi-subagent: ${notice}`));
    else noticesForNextSession.push(notice);
  };
  const stopWatching = onDispose(ctx, () => void close("quit"));

  return {
    beforePrompt(prompt) {
      link.prompt = prompt;
      setups.load();
      applyRole?.(prompt);
      offer(prompt);
    },
    delegation,
    close,
  };
}
