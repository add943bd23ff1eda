/** Notices a model that has stopped without having answered, or without having done the work. */
import { contentText } from "@earendil-works/pi-ai";
import { type Changed, NO_CHANGE_NOTE } from "../../core/protocol.ts";
import { accessOf, canWrite, WRITE_TOOLS } from "../../core/tools.ts";
import { clip } from "../../text/printable.ts";
import { withoutThinking } from "../../text/thinking.ts";
import type { AnswerCheck, Child, Guess } from "../child.ts";
import type { Facts } from "../facts.ts";

const USE_A_CALLER = "Use a model and chat template that can call tools.";
/** A last sentence such as "Let me search for it." */
const PROMISE =
  /(^|[.!?,]\s+|\n)(\w+,? )?(let me|let['’]s|I['’]ll|I will|I need to|I['’]m going to) (?!know)(?![^\n]*\b(if|unless) you)([^.!?\n]|\.(?=\w))*[.…]*$/i;
const MAX_SHORT_ANSWER = 80;
const MIN_REPORT = 200;
const MAX_REPORT = 4000;

/** There must be text, and it must not be a call that could not be read. */
export const requireAnswer: AnswerCheck = async (answer, _facts, { role, unrunCall }) => {
  if (unrunCall?.why) {
    const { why, advice = "Make the call again, correctly, or write your final answer as plain text." } = unrunCall;
    const message = `it wrote a tool call that could not be run, even after a reminder: ${why}. ${USE_A_CALLER}`;
    return {
      reminder: `Your tool call did not run: ${why}. ${advice}`,
      isRepeatable: true,
      error: { code: "NO_ANSWER", message },
    };
  }
  if (answer.trim() === "") {
    const either = role.tools.length > 0 ? "Make a real tool call, or write" : "You have no tools. Write";
    const message = "it wrote nothing, or only thinking, even after a reminder. Try again, or use a stronger model.";
    return {
      reminder: `You wrote no answer. ${either} your final answer as plain text.`,
      isRepeatable: true,
      error: { code: "NO_ANSWER", message },
    };
  }
  if (!unrunCall) return undefined;
  const reminder =
    "Nothing ran: your message has a tool call as text. To run it, make a real tool call. If the text is your answer, write it again.";
  return { reminder, notes: ["[The tool call in this text did not run.]"] };
};

export const remindOfNoChange: Guess = async (_answer, facts, child) => {
  const { listsTools, tools } = child.role;
  if (!tools.some((tool) => WRITE_TOOLS.includes(tool))) return undefined;
  if ((await whatHasChanged(facts, child)) !== "nothing") return undefined;
  const reminder =
    'No file has changed. If the task needs a change, make it now with a tool call. If it needs none, reply only "OK".';
  // A model that has a call to put right has been told so. A role with the default tools may be meant only to answer.
  return {
    reminder: child.unrunCall || !listsTools ? undefined : reminder,
    keepsAnswer: true,
    notes: [NO_CHANGE_NOTE],
  };
};

/** Whether the model has made a call that ran, and has then answered in words. */
export function hasLookedAndAnswered(answer: string, { results }: Facts, { unrunCall }: Child): boolean {
  const hasLooked = results.some(
    ({ toolName, isError }) => accessOf(toolName) === "shell" || (!isError && accessOf(toolName) !== "write"),
  );
  return hasLooked && answer.trim() !== "" && (!unrunCall || unrunCall.mayBeQuote === true);
}

export async function whatHasChanged({ results }: Facts, { parent }: Child): Promise<Changed> {
  if (results.some(({ toolName, isError }) => accessOf(toolName) === "write" && !isError)) return "files";
  const hasRunCommands = results.some(({ toolName }) => accessOf(toolName) !== "write" && canWrite([toolName]));
  return hasRunCommands ? parent.whatHasChanged() : "nothing";
}

/** An answer that is all promise, or that breaks off at a colon, as before a call that never came. */
export const remindOfPromise: Guess = async (answer, _facts, { role }) => {
  const at = answer.length <= MIN_REPORT * 2 ? answer.search(PROMISE) : -1;
  // A role that must cite, and has named no file, has found nothing in the sentences before it.
  const isAllPromise =
    at >= 0 && (!/[.!?]/.test(answer.slice(0, at + 1)) || (role.grounded && !/\w[./]\w/.test(answer.slice(0, at))));
  const breaksOff = /[:：]$/.test(answer) && (!answer.includes("\n") || PROMISE.test(answer.slice(-MIN_REPORT)));
  if (role.tools.length === 0 || !(isAllPromise || breaksOff)) return undefined;
  const reminder = "You stopped before your next step. Make the tool call now, or write your whole final answer.";
  // A right answer can end in a colon too.
  return { reminder, keepsEarlierText: !isAllPromise };
};

/** Only the last message is returned, and a few words there may stand for a report that was written beside the last call. */
export const addEarlierReport: Guess = async (answer, { calls }, { prompt }) => {
  const texts = calls.slice(-2).map(({ content }) => withoutThinking(contentText(content), prompt));
  const report = texts.findLast(
    (text) => text.length > answer.length && (text.includes("\n") || text.length >= MIN_REPORT),
  );
  if (!report || answer.length > MAX_SHORT_ANSWER) return undefined;
  return { notes: [`[Before its last call, it wrote:]\n${clip(report, MAX_REPORT)}`] };
};
