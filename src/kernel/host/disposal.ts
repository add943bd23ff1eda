/** The SDK's `session.dispose()` sends extensions no event. It only makes every later use of `pi` and `ctx` throw. */
import { registerSessionResourceCleanup } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

export function isDisposed(ctx: ExtensionContext): boolean {
  try {
    ctx.isIdle();
    return false;
  } catch {
    return true;
  }
}

/** Returns a function that removes the listener. */
export function onDispose(ctx: ExtensionContext, listener: () => void): () => void {
  return registerSessionResourceCleanup(() => {
    if (isDisposed(ctx)) listener();
  });
}
