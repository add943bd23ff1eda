/** Watches the parent write a call, so that its child can boot meanwhile. */
import type { MessageUpdateEvent } from "@earendil-works/pi-coding-agent";
import { runnable } from "../roles/admit.ts";
import { findEntry } from "../roles/find.ts";
import type { Parent } from "../run/parent.ts";
import { mendArguments } from "./arguments.ts";
import { TOOL } from "./subagent.ts";

export function anticipateCall(parent: Parent, { assistantMessageEvent: update }: MessageUpdateEvent): void {
  if (update.type !== "toolcall_delta" && update.type !== "toolcall_end") return;
  const call = update.partial.content[update.contentIndex];
  if (call?.type !== "toolCall" || call.name !== TOOL) return;
  const { agent, task } = mendArguments(call.arguments);
  // Until another argument follows it, `scout` may be the start of `scout-2`.
  const complete = update.type === "toolcall_end" || (task && Object.values(call.arguments).at(-1) !== agent);
  const entry = complete ? findEntry(parent.catalog, agent) : undefined;
  const role = entry && runnable(entry);
  if (role && role.invocation !== "manual") parent.expect(call.id, role);
}
