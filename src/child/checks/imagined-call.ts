/** A small model may write a call into its answer, make up the result, and report work that it never did. */
import { hasJsonCall } from "../../text/written-call.ts";
import { type AnswerCheck, textsBesideCalls, textsShown } from "../child.ts";

export const checkImaginedCall: AnswerCheck = async ({ text }, { role, prompt, hasRefusedCall }, ctx) => {
  if (hasRefusedCall || !hasJsonCall(text, role.tools)) return undefined;
  // A model that has made real calls, or has been shown or asked for such JSON, is more likely quoting.
  const hasCalled = textsBesideCalls(ctx).length > 0;
  if (hasCalled || /"arguments"|\b(tool|function)[ _-]?calls?\b|\bJSON\b/.test([prompt, ...textsShown(ctx)].join("\n")))
    return undefined;
  const fix = "Use a model and chat template that can call tools.";
  return {
    feedback:
      "You wrote a tool call as text, so it did not run, and you have not seen its result. Make a real tool call now.",
    error: {
      code: "NO_ANSWER",
      message: `it made up the result of a call that never ran, even after a reminder. ${fix}`,
    },
  };
};
