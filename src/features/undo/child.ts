/** Tells the parent when the child waits and when it writes. The child does not go on until the parent has taken note. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Child } from "../../kernel/child/child.ts";
import { toolPath } from "../../kernel/host/tool-path.ts";
import { accessOf } from "../../kernel/roles/tool-table.ts";

/** A child that the user has taken over has no parent to tell. */
const ignore = (): undefined => undefined;

export function reportWaits(pi: ExtensionAPI, { parent }: Child): void {
  pi.on("before_provider_request", () => parent.services.setWaiting(true).then(ignore, ignore));
  pi.on("message_end", ({ message }) =>
    message.role === "assistant" ? parent.services.setWaiting(false).then(ignore, ignore) : undefined,
  );
}

export function reportWrites(pi: ExtensionAPI, { parent }: Child): void {
  pi.on("tool_call", async ({ toolName, input }, { cwd }) => {
    const { path } = input as { path?: unknown };
    if (accessOf(toolName) !== "write" || typeof path !== "string") return;
    await toolPath(toolName, path, cwd).then(parent.services.beforeWrite).catch(ignore);
  });
}
