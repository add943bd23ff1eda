/** Lets a model with a small window work: room for its answer, tool results that fit, and a task that is never lost. */
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, ToolResultEvent } from "@earendil-works/pi-coding-agent";
import { estimateTokens, headWithin } from "../../kernel/text/tokens.ts";

const OUTPUT_LIMIT_KEYS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];

export function fitContext(pi: ExtensionAPI): void {
  let task = "";
  let calls = 1;
  let used = 0;

  pi.on("before_agent_start", (event) => {
    if (event.messageType === "user") task = event.prompt;
  });

  // Pi holds back 4,096 tokens of every window, which leaves a model with 8k one token to answer in.
  pi.on("before_provider_request", ({ payload }, ctx) => {
    if (!ctx.model) return;
    const fields = payload as Record<string, unknown>;
    const input = ctx.getContextUsage()?.tokens ?? estimateTokens(JSON.stringify(payload));
    const room = Math.min(ctx.model.maxTokens, Math.floor(ctx.model.contextWindow - input * 1.1 - 64));
    for (const key of OUTPUT_LIMIT_KEYS) {
      const limit = fields[key];
      if (typeof limit === "number" && limit < Math.min(room, 4096)) fields[key] = room;
    }
  });

  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") calls = message.content.filter(({ type }) => type === "toolCall").length || 1;
  });
  pi.on("tool_call", (_event, ctx) => {
    used = ctx.getContextUsage()?.tokens ?? 0;
  });
  pi.on("tool_result", (event, ctx) => {
    const text = contentText(event.content);
    const head = headWithin(text, roomForResults(ctx, used) / calls);
    if (head === text || event.parentToolCallId) return undefined;
    const images = event.content.filter(({ type }) => type !== "text");
    return { content: [{ type: "text", text: withContinuationHint(head, text, event) }, ...images] };
  });

  // Compaction swaps the task for a small model's summary of it.
  pi.on("context", ({ messages }) => {
    const [first, ...rest] = messages;
    if (first?.role !== "compactionSummary") return undefined;
    if (rest.some((message) => message.role === "user" && contentText(message.content) === task)) return undefined;
    return { messages: [{ ...first, summary: `${first.summary}\n\nThe task, word for word:\n${task}` }, ...rest] };
  });
}

/** Up to just short of where compaction starts; past that, an eighth of the window, and Pi compacts. */
function roomForResults(ctx: ExtensionContext, used: number): number {
  const window = ctx.model?.contextWindow || Number.POSITIVE_INFINITY;
  return Math.max(window * 0.7 - used, window / 8);
}

function withContinuationHint(head: string, whole: string, { toolName, input }: ToolResultEvent): string {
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
