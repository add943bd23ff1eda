/** Turns a tool call that the model wrote as text, or left in its thinking, into a real one. Pi runs it like any other. */
import { type AssistantMessage, contentText, type ToolCall } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, ToolInfo } from "@earendil-works/pi-coding-agent";
import { lazy } from "../../core/concurrency.ts";
import { messageOf } from "../../core/errors.ts";
import { READ_ONLY_TOOLS } from "../../core/tools.ts";
import type { ParsedCall } from "../../text/call-markup.ts";
import { normalizeName } from "../../text/names.ts";
import { oneLine } from "../../text/printable.ts";
import { withoutThinking } from "../../text/thinking.ts";
import { findWrittenCall, hasMarkup, introducesQuote, isKindOfCallIn } from "../../text/written-call.ts";
import { type Child, messagesOf, toolCall } from "../child.ts";

const markup = lazy(() => import("../../text/call-markup.ts"));

const ASKS_FOR_A_CALL = /\b(example|sample|fixture|format|what|how)\b[^.?\n]{0,80}\b(tool|function)[ _-]?calls?\b/i;

export function runWrittenCalls(pi: ExtensionAPI, child: Child): void {
  let hasParsedCall = false;

  pi.on("message_end", async ({ message }, ctx) => {
    if (message.role !== "assistant") return undefined;
    child.hasRefusedCall = false;
    const isParsed = message.content.some(({ type }) => type === "toolCall");
    hasParsedCall ||= isParsed;
    // A reply that was cut may end in half a call.
    if (isParsed || message.stopReason !== "stop" || child.unreadableCall) return undefined;

    const tools = pi.getAllTools().filter(({ name }) => pi.getActiveTools().includes(name));
    const answer = withoutThinking(contentText(message.content), child.prompt).trim();
    const written = findWrittenCall(
      answer || thinkingOf(message),
      tools.map(({ name }) => name),
    );
    if (!written || tools.length === 0) return undefined;
    const { lead, source } = written;
    const shown = everythingShown(ctx, tools);
    const refuse = (): undefined => {
      child.hasRefusedCall = true;
    };
    if (introducesQuote(lead) || ASKS_FOR_A_CALL.test(child.task) || isCopied(source, shown)) return refuse();
    try {
      const parsed = (await markup()).parseCalls(source);
      if (parsed.rest) return refuse(); // a model that goes on talking was showing the call, not making it
      const calls = parsed.calls.map((call) => realCall(call, tools));

      // A call that writes or runs must be beyond doubt the model's own, since a file can make a model repeat any text.
      const risky = calls.map(({ name }) => name).filter((name) => !READ_ONLY_TOOLS.includes(name));
      const isMeant = answer !== "" && (hasMarkup(source) || (lead.trim() === "" && !hasParsedCall));
      if (risky.length > 0 && (!isMeant || hasSeenImage(ctx) || isKindOfCallIn(shown, source, risky))) return refuse();

      const said = answer && lead.trim() ? [{ type: "text" as const, text: lead.trim() }] : [];
      const thoughts = message.content.filter(({ type }) => type === "thinking");
      return { message: { ...message, content: [...thoughts, ...said, ...calls], stopReason: "toolUse" } };
    } catch (error) {
      child.unreadableCall = { why: oneLine(messageOf(error), 200) };
      return undefined;
    }
  });
}

/** All of the conversation that the model did not write, with what compaction has dropped, and the prompt and the tools. */
function everythingShown(ctx: ExtensionContext, tools: ToolInfo[]): string {
  const texts = ctx.sessionManager.getBranch().flatMap((entry) => {
    if (entry.type === "custom_message") return contentText(entry.content);
    if (entry.type === "compaction") return entry.summary;
    if (entry.type !== "message" || entry.message.role === "assistant") return [];
    const { message } = entry;
    if (message.role === "system") return [contentText(message.content), ...Object.values(message.sections ?? {})];
    return "content" in message ? contentText(message.content) : JSON.stringify(message);
  });
  return [ctx.getSystemPrompt(), ...tools.map(({ description }) => description), ...texts].join("\n");
}

/** Nothing can tell what text is in a picture. */
function hasSeenImage(ctx: ExtensionContext): boolean {
  return messagesOf(ctx).some(
    (message) =>
      "content" in message && Array.isArray(message.content) && message.content.some(({ type }) => type === "image"),
  );
}

/** Of a message that has no answer, so that all its text is thinking too. */
function thinkingOf({ content }: AssistantMessage): string {
  const texts = content.map((block) => (block.type === "thinking" ? block.thinking : contentText([block])));
  return texts
    .join("\n")
    .replace(/<\/?(seed:)?think(ing)?>/g, "\n")
    .trim();
}

/** Whether the call stands in something that the model has read, so that the model is more likely quoting it. */
function isCopied(source: string, shown: string): boolean {
  const essence = (text: string): string => text.replace(/^\s*\d+: |^\S+:\d+: |```\w*|<\/?tool_call>|[\s\\]/gm, "");
  return essence(shown).includes(essence(source));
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
