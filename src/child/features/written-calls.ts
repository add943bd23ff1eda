/** Turns a tool call that the model wrote as text, or left in its thinking, into a real one. Pi runs it like any other. */
import { type AssistantMessage, contentText, type ToolCall } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ToolInfo } from "@earendil-works/pi-coding-agent";
import { lazy } from "../../core/concurrency.ts";
import { messageOf } from "../../core/errors.ts";
import type { ParsedCall } from "../../text/call-markup.ts";
import { normalizeName } from "../../text/names.ts";
import { oneLine } from "../../text/printable.ts";
import { withoutThinking } from "../../text/thinking.ts";
import { findWrittenCall, introducesQuote } from "../../text/written-call.ts";
import { type Child, textsShown, toolCall } from "../child.ts";

const markup = lazy(() => import("../../text/call-markup.ts"));

const ASKS_FOR_A_CALL = /\b(example|sample|fixture|format|what|how)\b[^.?\n]{0,80}\b(tool|function)[ _-]?calls?\b/i;

export function runWrittenCalls(pi: ExtensionAPI, child: Child): void {
  pi.on("message_end", async ({ message }, ctx) => {
    if (message.role !== "assistant" || child.unreadableCall) return undefined;
    // A reply that was cut may end in half a call.
    if (message.stopReason !== "stop" || message.content.some(({ type }) => type === "toolCall")) return undefined;

    const tools = pi.getAllTools().filter(({ name }) => pi.getActiveTools().includes(name));
    const answer = withoutThinking(contentText(message.content), child.prompt).trim();
    const written = findWrittenCall(
      answer || thinkingOf(message),
      tools.map(({ name }) => name),
    );
    if (!written || tools.length === 0) return undefined;
    const isQuote = introducesQuote(written.lead) || ASKS_FOR_A_CALL.test(child.task);
    if (isQuote || isCopied(written.source, [child.task, ...textsShown(ctx)])) return undefined;
    try {
      const { calls, rest } = (await markup()).parseCalls(written.source);
      if (rest) return undefined; // a model that goes on talking was showing the call, not making it
      const lead = answer && written.lead.trim() ? [{ type: "text" as const, text: written.lead.trim() }] : [];
      const thoughts = message.content.filter(({ type }) => type === "thinking");
      const content = [...thoughts, ...lead, ...calls.map((call) => realCall(call, tools))];
      return { message: { ...message, content, stopReason: "toolUse" } };
    } catch (error) {
      child.unreadableCall = { why: oneLine(messageOf(error), 200) };
      return undefined;
    }
  });
}

/** Of a message that has no answer, so that all its text is thinking too. */
function thinkingOf({ content }: AssistantMessage): string {
  const texts = content.map((block) => (block.type === "thinking" ? block.thinking : contentText([block])));
  return texts
    .join("\n")
    .replace(/<\/?(seed:)?think(ing)?>/g, "\n")
    .trim();
}

/** Whether the call stands in something that the model has read. A file must not be able to run commands. */
function isCopied(source: string, texts: string[]): boolean {
  const essence = (text: string): string => text.replace(/^\s*\d+: |^\S+:\d+: |```\w*|<\/?tool_call>|[\s\\]/gm, "");
  const call = essence(source);
  return texts.some((text) => essence(text).includes(call));
}

function realCall({ name, arguments: given }: ParsedCall, tools: ToolInfo[]): ToolCall {
  const tool =
    tools.find((one) => one.name === name) ?? tools.find((one) => normalizeName(one.name) === normalizeName(name));
  if (!tool) throw new Error(`there is no tool \`${name}\`. The tools are ${tools.map((one) => one.name).join(", ")}`);
  // Pi converts text to numbers and booleans by itself, but not to lists and objects.
  const { properties = {} } = tool.parameters as { properties?: Record<string, { type?: string }> };
  const typed = Object.entries(given).map(([key, value]) => {
    const isNested = properties[key]?.type === "array" || properties[key]?.type === "object";
    return [key, isNested && typeof value === "string" && /^\s*[[{]/.test(value) ? JSON.parse(value) : value];
  });
  return toolCall(tool.name, Object.fromEntries(typed));
}
