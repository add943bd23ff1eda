/** A small model may copy the advice at the end of its leads into its answer, where the parent would take it as its own orders. */
import type { AnswerCheck } from "../child.ts";
import { adviceAfterLeads, NOT_FOUND_ADVICE, RANKING_ADVICE } from "../features/leads.ts";

export const dropCopiedAdvice: AnswerCheck = async ({ text }, { role }) => {
  const lines = `\n${text}\n`;
  let rest = lines;
  for (const advice of [adviceAfterLeads(role.body), RANKING_ADVICE, NOT_FOUND_ADVICE]) {
    rest = rest.replaceAll(`\n${advice}\n`, "\n");
  }
  return rest === lines ? undefined : { text: rest.trim() };
};
