/** Copies the conversation to a file as it grows. A child boots before its run is known, so it has no session file. */
import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Child } from "../child.ts";

export function keepConversation(pi: ExtensionAPI, child: Child): void {
  let written = 0;
  const save = (_event: unknown, { sessionManager }: ExtensionContext): undefined => {
    const file = child.keepConversationAs;
    if (!file) return;
    const entries = [sessionManager.getHeader(), ...sessionManager.getEntries()];
    try {
      if (written === 0) {
        mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
        rmSync(file, { force: true }); // that of an attempt on another model
      }
      const lines = entries.slice(written).map((entry) => `${JSON.stringify(entry)}\n`);
      appendFileSync(file, lines.join(""), { mode: 0o600 });
      written = entries.length;
    } catch {
      // The run goes on, as on a full disk. Without the file, a follow-up starts from the task, not from half a conversation.
      child.keepConversationAs = undefined;
      if (written > 0) rmSync(file, { force: true });
    }
  };
  // Before each long wait, in which the child may be killed, and at the end.
  pi.on("context", save);
  pi.on("tool_call", save);
  pi.on("turn_end", save);
  pi.on("agent_settled", save);
}
