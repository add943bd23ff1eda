/** Asks the user whether a chain may go on. */
import { mutex } from "../core/concurrency.ts";
import { isDisposed } from "../host/disposal.ts";
import type { Approval } from "../run/scope.ts";
import { printable } from "../text/printable.ts";
import type { Link } from "./link.ts";

const [GO, CORRECT, STOP] = ["Go", "Go, with a correction", "Stop"];

export async function askUser(
  link: Link,
  question: string,
  text: string,
  signal: AbortSignal,
): Promise<Approval | undefined> {
  const { ctx } = link;
  if (isDisposed(ctx) || !ctx.hasUI) return undefined;
  const ask = async (): Promise<Approval> => {
    link.closePanel?.();
    // In the conversation, a long answer can be scrolled.
    ctx.ui.notify(printable(text), "info");
    for (;;) {
      const choice = await ctx.ui.select(printable(question), [GO, CORRECT, STOP], { signal });
      if (choice !== CORRECT) return choice === GO ? "go" : "stop";
      const correction = (await ctx.ui.input("What should it do differently?", undefined, { signal }))?.trim();
      if (correction) return { correction };
    }
  };
  return mutex(`dialog ${ctx.sessionManager.getSessionId()}`, ask, signal);
}
