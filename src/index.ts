/** The extension's entry. It is all that Pi loads of it while it starts: the rest waits in session.ts. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Door } from "./api/door.ts";
import { CHILD_ENV } from "./child/protocol.ts";
import { lazy } from "./lazy.ts";
import type { Session } from "./session.ts";
import { shared } from "./shared.ts";

/** Long enough for Pi to show its editor first. */
const OPEN_AFTER_MS = 50;

const load = lazy(() => import("./session.ts"));

export default function piSubagent(pi: ExtensionAPI): void {
  if (process.env[CHILD_ENV]) return;

  let session: Promise<Session> | undefined;
  let timer: NodeJS.Timeout | undefined;
  /** A program on the SDK need not send `session_start`, so whatever comes first opens the session. */
  const open = (ctx: ExtensionContext, reloaded = false): Promise<Session> => {
    session ??= load().then(({ openSession }) => openSession(pi, ctx, reloaded));
    return session;
  };

  const doors = shared<(() => Promise<Door>)[]>("doors", () => []);
  let door: (typeof doors)[number] | undefined;

  pi.registerFlag("role", { type: "string", description: "Run Pi itself as a pi-subagent role" });
  pi.on("session_start", async ({ reason }, ctx) => {
    door = async () => (await open(ctx)).door;
    doors.push(door);
    // Pi draws a resumed conversation at once, and needs our cards for that.
    const resumed = ctx.sessionManager.getEntries().some(({ type }) => type.endsWith("message"));
    if (resumed || !ctx.hasUI || pi.getFlag("role") !== undefined) await open(ctx, reason === "reload");
    // A failure shows at the first prompt.
    else timer = setTimeout(() => open(ctx).catch(() => {}), OPEN_AFTER_MS);
  });
  pi.on("before_agent_start", async (event, ctx) => (await open(ctx)).beforePrompt(event.systemPromptOptions));
  pi.on("session_shutdown", async ({ reason }) => {
    clearTimeout(timer);
    if (door && doors.includes(door)) doors.splice(doors.indexOf(door), 1);
    await (await session)?.close(reason);
  });

  const commands = {
    sub: "Run a role yourself: /sub <role> <task>",
    subagents: "The runs, live. Or: roles, edit <role>, model <role>, clean",
  };
  for (const name of ["sub", "subagents"] as const) {
    pi.registerCommand(name, {
      description: commands[name],
      getArgumentCompletions: async (prefix) => (await session)?.commands[name].complete(prefix) ?? null,
      handler: async (args, ctx) => (await open(ctx)).commands[name].run(args),
    });
  }
}
