/** Pi writes a session's file only once it has a prompt or a reply, so a session of `/sub` runs alone would be lost. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

export function saveSessionNow({ sessionManager }: ExtensionContext): void {
  const manager = sessionManager as unknown as { flushed: boolean; _rewriteFile(): void };
  if (manager.flushed || !sessionManager.getSessionFile()) return;
  manager._rewriteFile();
  manager.flushed = true;
}
