/** At the turn limit, the model gets one last turn, without calls, to sum up. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { type Child, fail, remind } from "./child.ts";

export function enforceTurnLimit(pi: ExtensionAPI, child: Child): void {
  const { maxTurns } = child.role;
  if (child.isInteractive) return;
  let turns = 0;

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
    if (toolResults.length === 0 || maxTurns === 0 || turns < maxTurns) return undefined;
    fail(pi, child, {
      code: "TURN_LIMIT",
      message: `it used all ${maxTurns} turns. Narrow the task, or raise \`maxTurns\`.`,
    });
    return remind(
      event,
      "You are out of turns, and may call no more tools. Say what you found or did, and what is left.",
    );
  });
}
