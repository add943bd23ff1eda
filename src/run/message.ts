/** An answer that enters the conversation as a message of its own, and not as a tool's result. */

import { estimateTokens } from "../text/tokens.ts";
import { fittedReply } from "./answers.ts";
import type { Details, Outcome } from "./run.ts";

export const ANSWER_MESSAGE = "subagent";

export interface AnswerMessage {
  customType: typeof ANSWER_MESSAGE;
  /** One line that says where it comes from, then the reply. */
  content: string;
  display: true;
  details: Details;
}

export function answerMessage(heading: string, outcome: Outcome, cap: number): AnswerMessage {
  const { text: _text, notes: _notes, ...details } = outcome;
  const content = `${heading}\n${fittedReply(outcome, cap - estimateTokens(heading))}`;
  return { customType: ANSWER_MESSAGE, content, display: true, details };
}
