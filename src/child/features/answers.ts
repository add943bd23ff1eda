/** Puts each final answer through the checks. A check can mend it, send the model back to it, or fail the run. */
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { toErrorData } from "../../core/errors.ts";
import { NOTE_ENTRY } from "../../core/protocol.ts";
import { withoutThinking } from "../../text/thinking.ts";
import { checkCitations } from "../checks/citations.ts";
import { checkCommand } from "../checks/command.ts";
import { checkComplete } from "../checks/complete.ts";
import { dropCopiedAdvice } from "../checks/copied-advice.ts";
import { checkImaginedCall } from "../checks/imagined-call.ts";
import { checkPointer } from "../checks/pointer.ts";
import { type AnswerCheck, type CheckResult, type Child, fail, remind } from "../child.ts";

/** Each gets the answer as those before it have left it. */
const CHECKS: AnswerCheck[] = [
  dropCopiedAdvice,
  checkComplete,
  checkImaginedCall,
  checkPointer,
  checkCitations,
  checkCommand,
];

export function checkAnswers(pi: ExtensionAPI, child: Child): void {
  /** How often each check has sent the model back. */
  const used = new Map<AnswerCheck, { times: number; repeatable?: boolean }>();
  let pending: CheckResult | undefined;

  pi.on("message_end", async ({ message }, ctx) => {
    if (message.role !== "assistant") return undefined;
    pending = undefined;
    const thoughts = message.content.filter(({ type }) => type === "thinking");
    if (message.stopReason === "length" || message.stopReason === "error" || message.stopReason === "aborted")
      return undefined;
    if (message.content.some(({ type }) => type === "toolCall")) return undefined;

    const raw = contentText(message.content);
    const written = withoutThinking(raw, child.prompt);
    const answer = { text: written, thought: thoughts.length > 0 || raw.trim() !== written.trim() };
    for (const check of CHECKS) {
      // Pi would only log a thrown error, and the answer would pass unchecked.
      const result = await check(answer, child, ctx, pi).catch((error): CheckResult => ({ error: toErrorData(error) }));
      const times = used.get(check)?.times ?? 0;
      if (result?.feedback && times < (result.tries ?? 1) && !child.error) {
        used.set(check, { times: times + 1, repeatable: result.repeatable });
        pending = { feedback: result.feedback };
        return undefined;
      }
      if (result?.note) pi.appendEntry(NOTE_ENTRY, result.note);
      answer.text = result?.text ?? answer.text;
      if (result?.error) {
        pending = { error: result.error, text: result.text };
        break;
      }
    }
    if (answer.text === written) return undefined;
    return { message: { ...message, content: [...thoughts, { type: "text", text: answer.text }] } };
  });

  pi.on("turn_end", (event) => {
    if (event.toolResults.some(({ isError }) => !isError)) {
      for (const [check, { repeatable }] of used) if (repeatable) used.delete(check);
    }
    if (pending?.error) fail(pi, child, pending.error, pending.text);
    return pending?.feedback ? remind(event, pending.feedback) : undefined;
  });
}
