/** After a turn with calls: drops old results that can be had again if the window is full, and then cuts the new ones to fit. */

import { contentText, type ToolCall, type ToolResultMessage } from "@earendil-works/pi-ai";
import type { ContextEditEntryDraft, ExtensionContext, TurnEndEvent } from "@earendil-works/pi-coding-agent";
import { accessOf, isReadOnly, toolOfEntry } from "../../kernel/roles/tool-table.ts";
import { estimateTokens, headWithin } from "../../kernel/text/tokens.ts";
import { onlyShowsText } from "../logs/viewers.ts";

/** Shares of the window. Pi starts a summary at three quarters. */
const FULL = 0.72;
/** Each drop makes the server read all that follows again, so it frees much at once. */
const AFTER_DROP = 0.4;
/** The new results get this much in any case, and Pi then makes a summary. */
const LEAST_ROOM = 1 / 8;
const LEAST_TOKENS_TO_DROP = 100;
const DROPPED = "[Dropped to make room. If you need it again, repeat the call.]";

interface Result {
  entry: string;
  text: string;
  message?: ToolResultMessage;
  call?: ToolCall;
}

export function makeRoom({ context, toolResults }: TurnEndEvent, ctx: ExtensionContext): ContextEditEntryDraft[] {
  const window = ctx.model?.contextWindow || Number.POSITIVE_INFINITY;
  const isNew = ({ message }: Result): boolean =>
    toolResults.some(({ toolCallId }) => toolCallId === message?.toolCallId);
  const all = resultsIn(context);
  const [added, old] = [all.filter(isNew), all.filter((one) => !isNew(one) && canBeDropped(one))];
  const wanted = sum(added.map(({ text }) => costOf(text)));
  // Pi adds its own estimate for the new results to the server's last count.
  let used = (ctx.getContextUsage()?.tokens ?? 0) - sum(added.map(({ text }) => text.length / 4));
  if (used + wanted <= window * FULL) return [];

  const edits: ContextEditEntryDraft[] = [];
  // A diff is what a review is about, so it goes last, and only if it must.
  const isDiff = ({ call }: Result): boolean => call?.name === "git_diff";
  for (const result of old.toSorted((a, b) => Number(isDiff(a)) - Number(isDiff(b)))) {
    if (used + wanted <= window * (isDiff(result) ? FULL : AFTER_DROP)) break;
    used -= Math.min(estimateTokens(result.text), result.text.length / 4) - estimateTokens(DROPPED);
    edits.push(replaced(result, DROPPED));
  }

  // The smallest first, so that what one leaves of its share goes to the others.
  let room = Math.max(window * FULL - used, window * LEAST_ROOM);
  for (const [at, result] of added.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    const { text, call, message } = result;
    const share = room / (added.length - at);
    room -= Math.min(share, costOf(text));
    if (costOf(text) <= share || !call) continue;
    const images = message?.content.filter(({ type }) => type !== "text");
    edits.push(replaced(result, withContinuationHint(headWithin(text.slice(0, share * 4), share), text, call), images));
  }
  return edits;
}

function resultsIn({ contextEntries, contextMessages }: TurnEndEvent["context"]): Result[] {
  const calls = contextMessages
    .flatMap((one) => (one.role === "assistant" ? one.content : []))
    .filter((block) => block.type === "toolCall");
  return contextEntries.flatMap(({ sourceEntry: { id: entry }, messages: [message] }): Result[] => {
    if (message?.role === "custom" && toolOfEntry(message.customType))
      return [{ entry, text: contentText(message.content) }];
    if (message?.role !== "toolResult") return [];
    return [
      {
        entry,
        text: contentText(message.content),
        message,
        call: calls.findLast(({ id }) => id === message.toolCallId),
      },
    ];
  });
}

function canBeDropped({ text, call }: Result): boolean {
  if (estimateTokens(text) < LEAST_TOKENS_TO_DROP) return false;
  return (
    !call || isReadOnly(call.name) || (accessOf(call.name) === "shell" && onlyShowsText(String(call.arguments.command)))
  );
}

/** The higher of our estimate and Pi's, which decides on a summary. */
function costOf(text: string): number {
  return Math.max(estimateTokens(text), text.length / 4);
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, one) => total + one, 0);
}

function replaced({ entry }: Result, text: string, images: ToolResultMessage["content"] = []): ContextEditEntryDraft {
  return { type: "context_edit", targetId: entry, replacement: { content: [{ type: "text", text }, ...images] } };
}

function withContinuationHint(head: string, whole: string, { name: toolName, arguments: input }: ToolCall): string {
  const lines = head.split("\n").slice(0, -1);
  if (toolName === "read" && lines.length > 0) {
    const next = (Number(input.offset) || 1) + lines.length;
    return `${lines.join("\n")}\n\n[Cut to fit your context. To read on, call read with offset=${next}.]`;
  }
  if (toolName === "read") {
    const next = (Number(input.offset) || 1) + 1;
    return `${head}\n\n[This line is cut to fit your context. To read on after it, call read with offset=${next}.]`;
  }
  // A command's verdict is in its last lines.
  const end = whole.slice(-Math.ceil(Math.min(400, head.length / 4))).toWellFormed();
  const start = head.slice(0, -end.length).toWellFormed();
  return `${start}\n\n[Cut here to fit your context. To see the rest, repeat the call with a narrower path, pattern or command.]\n\n${end}`;
}
