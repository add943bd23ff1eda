/** A small model may copy the advice at the end of its leads into its answer, where the parent would take it as its own orders. */
import type { AnswerCheck } from "../child.ts";
import { adviceAfterLeads, RANKING_ADVICE } from "../features/leads.ts";

export const dropCopiedAdvice: AnswerCheck = async ({ text }, { role }) => {
  const lines = `\n${text}\n`;
  const copy = [adviceAfterLeads(role.body), RANKING_ADVICE].find((advice) => lines.includes(`\n${advice}\n`));
  return copy ? { text: lines.replaceAll(`\n${copy}\n`, "\n").trim() } : undefined;
};
