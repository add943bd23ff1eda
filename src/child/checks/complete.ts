/** An answer must be there: not nothing, not only thinking, not a call that did not run, and not a promise to begin. */
import { defectOf, noAnswerMessage } from "../../text/answer.ts";
import type { AnswerCheck } from "../child.ts";

export const checkComplete: AnswerCheck = async (
  { text, thought },
  { role: { tools }, unreadableCall, hasRefusedCall },
) => {
  if (hasRefusedCall && text) {
    return {
      feedback:
        "Nothing ran: your message has a tool call as text. To run it, make a real tool call. If the text is your answer, write it again.",
      note: "[The tool call in this text did not run.]",
    };
  }
  if (unreadableCall) {
    const { why, advice = "Make the call again, correctly, or write your final answer as plain text." } =
      unreadableCall;
    return {
      feedback: `Your tool call did not run: ${why}. ${advice}`,
      repeatable: true,
      error: {
        code: "NO_ANSWER",
        message: `it wrote a tool call that could not be run, even after a reminder: ${why}. Use a model and chat template that can call tools.`,
      },
    };
  }
  const defect = defectOf(text, thought, tools);
  if (!defect) return undefined;
  const either = tools.length > 0 ? "Make a real tool call, or write" : "You have no tools. Write";
  const what = defect.replace("it would", "you would");
  return {
    feedback: `You wrote ${what}, which is not an answer. ${either} your final answer as plain text.`,
    repeatable: true,
    error: { code: "NO_ANSWER", message: noAnswerMessage(defect) },
  };
};
