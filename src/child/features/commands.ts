/** Every command ends: when its shell exits, or at `commandTimeout`. The child is told, and goes on. */
import { createBashToolDefinition, type ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { accessOf } from "../../core/tools.ts";
import type { Child } from "../child.ts";
import { localShell } from "../shell.ts";

export function endCommands(pi: ExtensionAPI, { role }: Child): void {
  pi.on("tool_call", ({ toolName, input }) => {
    const given = input as { timeout?: number };
    if (accessOf(toolName) === "shell" && !given.timeout && role.commandTimeout) given.timeout = role.commandTimeout;
  });
}

/** The sandbox has a `bash` of its own, and so may another extension. */
export function useOwnShell(pi: ExtensionAPI, cwd: string, { role }: Child): void {
  const isPis = pi.getAllTools().find(({ name }) => name === "bash")?.sourceInfo.source === "builtin";
  if (!isPis || role.sandbox || !role.tools.includes("bash")) return;
  const { shellPath, shellCommandPrefix: commandPrefix } = pi.getSettings();
  pi.registerTool(createBashToolDefinition(cwd, { operations: localShell(shellPath), commandPrefix }));
}
