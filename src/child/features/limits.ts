/** After each turn with tool calls: a warning for a loop, a nudge to finish, and a wrap-up at the turn limit. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { type Child, fail, remind } from "../child.ts";
import { countRepeats } from "./repeats.ts";

const WARN_AFTER = 3;
const STOP_AFTER = 6;

export function enforceLimits(pi: ExtensionAPI, child: Child): void {
  const { maxTurns, nudgeAfter = Number.POSITIVE_INFINITY } = child.role;
  const repeatsAfter = countRepeats(pi);
  let turns = 0;
  let nudged = false;

  // For the wrap-up the tools stay in the request. Without them the prompt would start differently, and miss the cache.
  pi.on("before_provider_request", ({ payload }, { model }) => {
    const canForbidCalls = model?.api === "openai-completions" && child.role.tools.length > 0;
    return child.error && canForbidCalls ? { ...(payload as object), tool_choice: "none" } : undefined;
  });
  pi.on("tool_call", () => (child.error ? { block: true, reason: "You are out of turns." } : undefined));

  pi.on("turn_end", (event, ctx) => {
    const { message, toolResults, outcome } = event;
    if (message.role !== "assistant" || outcome !== "completed") return undefined;
    turns++;
    if (child.error) {
      ctx.abort(); // this turn was the wrap-up
      return undefined;
    }
    if (toolResults.length === 0) return undefined;

    const repeats = repeatsAfter(message, toolResults);
    if (repeats >= STOP_AFTER) {
      const what = `it kept calling \`${toolResults[0]?.toolName}\` and getting the same result, even after a warning`;
      fail(pi, child, { code: "LOOP", message: `${what}. Give it a more concrete task, or a stronger model.` });
      ctx.abort();
      return undefined;
    }
    if (maxTurns > 0 && turns >= maxTurns) {
      const message = `it used all ${maxTurns} turns. Narrow the task, or raise \`maxTurns\`.`;
      fail(pi, child, { code: "TURN_LIMIT", message });
      return remind(
        event,
        "You are out of turns, and may call no more tools. Say what you found or did, and what is left.",
      );
    }
    if (repeats === WARN_AFTER) {
      return remind(
        event,
        "You are repeating the same call and getting the same result. Try something else, or answer now.",
      );
    }
    if (turns < nudgeAfter || nudged) return undefined;
    nudged = true;
    return remind(
      event,
      `You have used ${turns} turns. Answer now with what you have, unless something that the task needs is still missing.`,
    );
  });
}
