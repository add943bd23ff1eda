/** The extension's entry. Pi loads only this file while it starts: the rest is loaded when the session opens. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { SubagentService } from "./api/service.ts";
import { lazy, once, shared } from "./core/concurrency.ts";
import { CHILD_ENV } from "./core/protocol.ts";
import { onDispose } from "./host/disposal.ts";
import type { Session } from "./session/open.ts";

/** Long enough for Pi to show its editor first. */
const OPEN_AFTER_MS = 50;
const ROLL_CALL = "pi-subagent:roll-call";
const COMMANDS = {
  sub: "Run a role yourself: /sub <role> <task>. Or follow up: /sub <run> <message>",
  subagents: "Show the runs. /subagents help lists the other commands",
};

const loadSession = lazy(() => import("./session/open.ts"));
const cards = lazy(() => import("./ui/card.ts"));
const firstPrompt = lazy(() => import("./host/first-prompt.ts"));
/** One for each open session. api/index.js finds them under this name. */
const serviceOpeners = shared<(() => Promise<SubagentService>)[]>("doors", () => []);
const terminal = shared("terminal", () => ({ isReloading: false }));

export default async function piSubagent(pi: ExtensionAPI): Promise<void> {
  if (process.env[CHILD_ENV]) return;
  // With `-e` beside the installed package there are two copies, and a flag that is registered twice stops Pi.
  const rollCall = { isLoaded: false };
  pi.events.emit(ROLL_CALL, rollCall);
  if (rollCall.isLoaded) return;
  pi.events.on(ROLL_CALL, (call) => Object.assign(Object(call), { isLoaded: true }));

  let session: Promise<Session> | undefined;
  const openOnce = once(async (ctx: ExtensionContext, isReload: boolean) =>
    (await loadSession()).openSession(pi, ctx, isReload),
  );
  /** A program on the SDK need not send `session_start`, so whichever event comes first opens the session. */
  const open = (ctx: ExtensionContext, isReload = false): Promise<Session> => {
    session = openOnce(ctx, isReload);
    return session;
  };

  pi.registerFlag("role", { type: "string", description: "Run Pi itself as a pi-subagent role" });
  let undoStart = (): void => {};
  pi.on("session_start", async ({ reason }, ctx) => {
    undoStart();
    const opener = Object.assign(async () => (await (await open(ctx)).delegation()).service, {
      sessionManager: ctx.sessionManager,
    });
    serviceOpeners.push(opener);
    // If this fails, the first prompt tries again, and shows the error.
    const timer = setTimeout(() => open(ctx).catch(() => {}), OPEN_AFTER_MS);
    const stopWatching = onDispose(ctx, () => undoStart());
    undoStart = () => {
      stopWatching();
      clearTimeout(timer);
      if (serviceOpeners.includes(opener)) serviceOpeners.splice(serviceOpeners.indexOf(opener), 1);
    };
    // Pi draws a resumed conversation at once, and needs the cards for that.
    const isResumed = ctx.sessionManager.getEntries().some(({ type }) => type.endsWith("message"));
    if (isResumed || reason === "reload" || !ctx.hasUI || pi.getFlag("role") !== undefined)
      await open(ctx, reason === "reload");
  });
  pi.on("before_agent_start", async (event, ctx) => (await open(ctx)).beforePrompt(event.systemPromptOptions));
  pi.on("session_shutdown", async ({ reason }, ctx) => {
    terminal.isReloading = reason === "reload" && ctx.mode === "tui";
    undoStart();
    await (await session)?.close(reason);
  });

  pi.on("input", async ({ text, images }, ctx) => {
    const command = text.includes("/sub") ? (await firstPrompt()).commandBehindInput(text) : undefined;
    if (command?.name !== "sub" && command?.name !== "subagents") return { action: "continue" };
    try {
      const { commands } = await (await open(ctx)).delegation();
      await commands[command.name].run(command.args, { text: command.input, images });
    } catch (error) {
      // If it were thrown, Pi would give the text to the parent, with all its tools.
      console.error(`pi-subagent: ${error}`);
      process.exitCode = 1;
    }
    return { action: "handled" };
  });

  for (const name of ["sub", "subagents"] as const) {
    pi.registerCommand(name, {
      description: COMMANDS[name],
      getArgumentCompletions: async (prefix) =>
        (await (await session)?.delegation())?.commands[name].complete(prefix) ?? null,
      handler: async (args, ctx) => (await (await open(ctx)).delegation()).commands[name].run(args),
    });
  }

  if (terminal.isReloading) (await cards()).registerEarlierCards(pi);
}
