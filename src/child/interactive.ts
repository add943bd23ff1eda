/** In place of index.ts, for a child that the user has taken over: the role's tools and restrictions, and no limits or checks. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { shared } from "../core/concurrency.ts";
import { messageOf } from "../core/errors.ts";
import { realPath } from "../core/paths.ts";
import { CHILD_ENV } from "../core/protocol.ts";
import { ASK_PARENT } from "../core/tools.ts";
import { overridePiSettings } from "../host/settings-overrides.ts";
import { ASSISTS } from "./assist/index.ts";
import type { Child, ChildFeature } from "./child.ts";
import { fitContext } from "./features/context.ts";
import { keepConversation } from "./features/conversation.ts";
import { startFromParent } from "./features/fork.ts";
import { enforceGuards } from "./features/guards.ts";
import { recogniseOverflow } from "./features/overflow.ts";
import { filterThroughParent, obeyParentGuards } from "./features/parent-guards.ts";
import { takeRole } from "./features/role.ts";
import { setTemperature } from "./features/temperature.ts";
import { alternateTurns } from "./features/turn-order.ts";
import { stayInWorktree, useWorktreePaths } from "./features/worktree.ts";
import { linkToParent } from "./parent-link.ts";
import { equip, loadOwnTools, registerPlaceholder } from "./start.ts";

const FEATURES: ChildFeature[] = [
  takeRole,
  filterThroughParent,
  enforceGuards,
  setTemperature,
  stayInWorktree,
  obeyParentGuards,
  useWorktreePaths,
  recogniseOverflow,
  ...ASSISTS.flatMap(({ feature }) => feature ?? []),
  fitContext,
  alternateTurns,
  startFromParent,
];

export default async function interactiveChild(pi: ExtensionAPI): Promise<void> {
  const folder = process.env[CHILD_ENV] ?? "";
  // /reload and /new come here again.
  const parent = shared("parent-link", linkToParent);
  const config = await parent.config;
  const role = {
    ...config.role,
    grounded: false,
    output: undefined,
    tools: config.role.tools.filter((tool) => tool !== ASK_PARENT),
  };
  const project = { root: realPath(process.cwd()), mayRead: (): boolean => true };
  const child: Child = { ...config, role, project, isUnfinished: true, parent, prompt: role.body };

  registerPlaceholder(pi);
  overridePiSettings(pi);
  const registerOwnTools = await loadOwnTools(pi);
  for (const feature of FEATURES) feature(pi, child);

  let failure: Promise<string | undefined> = Promise.resolve("it has not started yet.");
  pi.on("session_start", async ({ reason }, ctx) => {
    // After /new the user is in a conversation of their own.
    const isSame = reason === "startup" || ctx.sessionManager.getSessionFile() === config.conversation;
    if (isSame) keepConversation(pi, ctx, config.conversation);
    for (const name of ["TMPDIR", "TMP", "TEMP"]) process.env[name] = folder;
    registerOwnTools(role.tools, child);
    failure = equip(pi, ctx, child).then(() => undefined, messageOf);
    const why = await failure;
    ctx.ui.notify(why ?? `You are working with ${role.name}. Quit to hand it back.`, why ? "error" : "info");
  });
  // Without its sandbox or its model, the child would have more power than its role gives.
  pi.on("input", async (_event, ctx) => {
    const why = await failure;
    if (why) ctx.ui.notify(why, "error");
    return { action: why ? "handled" : "continue" };
  });
}
