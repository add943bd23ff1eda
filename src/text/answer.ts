/** What counts as an answer. The child's reminder and the parent's verdict both go by this. */
import { findWrittenCall } from "./written-call.ts";

export type AnswerDefect = "nothing" | "only thinking" | "a tool call as text" | "only what it would do next";

/** The last sentence of a model that says "Let me search for it", and then stops. */
const ANNOUNCEMENT =
  /(^|[.!:,]\s+|\n)((first|now|next),? )?(let me|let['’]s|i['’]ll|i will|i['’]m going to|i am going to|i need to) (now |first |(start|begin) by )?(search|look|read|check|inspect|examin|grep|find|open|list|call|run|use the \S+ (tool|function))(?![^\n]*\b(if|once|when|unless) you)([^.!?\n]|\.(?=\w))*[.:…]*$/i;
const MAX_ANNOUNCEMENT_LENGTH = 1000;

/** `text` is the message without its thinking. */
export function defectOf(text: string, thought: boolean, tools: string[]): AnswerDefect | undefined {
  const answer = text.trim();
  if (answer === "") return thought ? "only thinking" : "nothing";
  if (findWrittenCall(answer, tools)) return "a tool call as text";
  const announces = tools.length > 0 && answer.length <= MAX_ANNOUNCEMENT_LENGTH && ANNOUNCEMENT.test(answer);
  return announces ? "only what it would do next" : undefined;
}

export function noAnswerMessage(defect: AnswerDefect): string {
  const fix =
    defect === "a tool call as text"
      ? "Use a model and chat template that can call tools."
      : "Try again, or use a stronger model.";
  return `it wrote ${defect}, even after a reminder. ${fix}`;
}
