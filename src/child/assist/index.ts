/** All help for weak models. None of it edits an answer, and a model that needs none of it loses no turn to it. */
import { lazy } from "../../core/concurrency.ts";
import type { AnswerCheck, Assist, Guess } from "../child.ts";
import { lookBeforeAnswering } from "./first-look.ts";
import { forgiveEdits } from "./forgiving-edits.ts";
import { startWithLeads } from "./leads.ts";
import { numberLines } from "./line-numbers.ts";
import { mendMisreadCalls } from "./misread-calls.ts";
import { suggestPaths } from "./missing-paths.ts";
import { addEarlierReport, remindOfNoChange, remindOfPromise, requireAnswer } from "./reminders.ts";
import { helpWithEdit } from "./repair/index.ts";
import { refuseShrinkingWrites } from "./shrinking-writes.ts";
import { runWrittenCalls } from "./written-calls.ts";

// These two are loaded only for a run that needs them, since every child's boot would pay for them.
const citations = lazy(() => import("./citations.ts"));
const leftOutUses = lazy(() => import("./left-out-uses.ts"));
const checkCitations: AnswerCheck = async (answer, facts, child, ...rest) =>
  child.role.grounded ? (await citations()).checkCitations(answer, facts, child, ...rest) : undefined;
const addLeftOutUses: Guess = async (answer, facts, child, ...rest) =>
  child.askedUses && (await leftOutUses()).addLeftOutUses(answer, facts, child, ...rest);

/** Each sees what those before it have made of a message. The first check that wants to remind the model does. */
export const ASSISTS: Assist[] = [
  { feature: startWithLeads },
  { feature: helpWithEdit },
  { feature: mendMisreadCalls },
  { feature: runWrittenCalls },
  { feature: lookBeforeAnswering },
  { feature: forgiveEdits },
  { feature: refuseShrinkingWrites },
  { feature: numberLines },
  { feature: suggestPaths },
  { check: requireAnswer },
  { check: checkCitations },
  { guess: remindOfNoChange },
  { guess: remindOfPromise },
  { guess: addEarlierReport },
  { guess: addLeftOutUses },
];
