/** Only the last message is returned. If that merely points to a report written beside a tool call, the report is the answer. */
import { withoutThinking } from "../../text/thinking.ts";
import { type AnswerCheck, textsBesideCalls } from "../child.ts";

const MAX_POINTER_LENGTH = 400;
const MIN_REPORT_LENGTH = 40;
/** "Done" points to nothing in particular, so the text before it must be clearly more than a remark. */
const MIN_REPORT_LENGTH_AFTER_DONE = 200;

const REPORT = "report|summary|findings?|answer|review|plan|analysis|results?|details|list|brief";
const POINTS_BACK = new RegExp(
  [
    String.raw`\b(see|as|refer to|per|${REPORT})\b[^.!?\n]{0,50}\babove\b(?! +(\d+|line|the|a|an)\b)`,
    String.raw`\babove (${REPORT}|is|are)\b`,
    String.raw`\b(my|the) (previous|earlier|last|preceding) (message|response|reply|${REPORT})\b`,
  ].join("|"),
  "i",
);
const DONE = /^\W*(all done|done|finished|that['’]s (all|it)|(the )?\w+ (is )?completed?)\W*$/i;

export const checkPointer: AnswerCheck = async ({ text }, { prompt }, ctx) => {
  const isPointer = text.length <= MAX_POINTER_LENGTH && POINTS_BACK.test(text);
  if (!isPointer && !DONE.test(text)) return undefined;
  const least = isPointer ? MIN_REPORT_LENGTH : MIN_REPORT_LENGTH_AFTER_DONE;
  const earlier = textsBesideCalls(ctx).map((raw) => withoutThinking(raw, prompt));
  // A remark such as "One last look." may have come after the report.
  const [report = ""] = earlier.slice(-3).sort((a, b) => b.length - a.length);
  if (report.length < least) return undefined;
  const addsNothing = text.split(/\s+/).length <= 6 && !/[.!,;]\s+\S/.test(text);
  return { text: addsNothing ? report : `${report}\n\n${text}` };
};
