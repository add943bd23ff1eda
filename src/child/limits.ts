/** Between the child's turns: one reminder for a missing answer, a warning for a loop, a wrap-up at the turn limit. */
import { type AssistantMessage, contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, TurnEndEvent } from "@earendil-works/pi-coding-agent";
import type { Fault } from "../errors.ts";
import { flawOf } from "./answer.ts";
import { type Brief, FAULT_ENTRY } from "./protocol.ts";
import { countRepeats } from "./repeats.ts";

const WARN_AFTER = 3;
const STOP_AFTER = 6;

export function enforceLimits(pi: ExtensionAPI, { maxTurns, tools }: Brief): void {
  const repeatsAfter = countRepeats(pi);
  const report = (fault: Fault): void => pi.appendEntry(FAULT_ENTRY, fault);
  let turns = 0;
  let reminded = false;
  let wrappingUp = false;

  const remind = ({ content, stopReason }: AssistantMessage): string | undefined => {
    const flaw = flawOf(
      contentText(content),
      content.some(({ type }) => type === "thinking"),
      tools,
    );
    if (!flaw || reminded || stopReason === "length") return undefined;
    reminded = true;
    const either = tools.length > 0 ? "Make a real tool call, or write" : "You have no tools. Write";
    return `You wrote ${flaw}, which is not an answer. ${either} your final answer as plain text.`;
  };

  /** What to tell the child, if anything. */
  const review = ({ message, toolResults, outcome }: TurnEndEvent, ctx: ExtensionContext): string | undefined => {
    if (message.role !== "assistant" || outcome !== "completed") return undefined;
    turns++;
    if (wrappingUp) return void ctx.abort();
    if (toolResults.length === 0) return remind(message);

    const repeats = repeatsAfter(message, toolResults);
    if (repeats >= STOP_AFTER) {
      const what = `it kept calling \`${toolResults[0]?.toolName}\` and getting the same result, even after a warning`;
      report({ code: "LOOP", message: `${what}. Give it a more concrete task, or a stronger model.` });
      return void ctx.abort();
    }
    if (turns >= maxTurns) {
      wrappingUp = true;
      pi.setActiveTools([]);
      report({ code: "TURN_LIMIT", message: `it used all ${maxTurns} turns. Narrow the task, or raise \`maxTurns\`.` });
      return "You are out of turns, and have no more tools. Say what you found or did, and what is left.";
    }
    if (repeats !== WARN_AFTER) return undefined;
    return "You are repeating the same call and getting the same result. Try something else, or answer now.";
  };

  pi.on("turn_end", (event, ctx) => {
    const content = review(event, ctx);
    if (!content) return undefined;
    return {
      entries: [...event.entries, { type: "custom_message", customType: "pi-subagent", content, display: true }],
      continue: true,
    };
  });
}
