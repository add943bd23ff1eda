/** Events → what the user sees a child do. Pure, and bounded. */
import { type AssistantMessage, contentText } from "@earendil-works/pi-ai";
import { CHECK_ENTRY, type CheckReport, LEADS_ENTRY } from "../core/protocol.ts";
import type { Line } from "../core/run-view.ts";
import { CODE_SEARCH } from "../core/tools.ts";
import type { ChildEvent } from "../process/event-reader.ts";
import { clip, oneLine, printable } from "../text/printable.ts";
import { isBusy } from "../text/server-errors.ts";
import { estimateTokens } from "../text/tokens.ts";

const MAX_LINES = 200;
const OUTPUT_LINES = 10;
export const MAX_TEXT = 2000;
/** Over less time than this, a rate says more about the pipe than about the model. */
const MIN_SAMPLE_MS = 200;

const TO_READ: Partial<Record<Line["kind"], string>> = { task: " to read the task", result: " to read the result" };

export interface Activity {
  phase: string;
  lines: Line[];
  /** The end of the block that is streaming now. */
  live?: Line;
  /** The end of the output of the command that is running. */
  output?: string;
  /** The tokens in the child's context. */
  context: number;
  /** Tokens a second, in its latest message. */
  speed?: number;
  stream?: { since: number; tokens: number };
}

export const NO_ACTIVITY: Activity = { phase: "starting", lines: [], context: 0 };

/** The first line, which is the task, always stays. */
export function withLine(activity: Activity, kind: Line["kind"], text: string): Activity {
  const line = { kind, text: printable(clip(text.trim(), MAX_TEXT)) };
  if (!line.text) return activity;
  const lines = [...activity.lines, line];
  if (lines.length > MAX_LINES) lines.splice(1, 2, { kind: "note", text: "Earlier lines are dropped." });
  return { ...activity, lines };
}

export function observe(activity: Activity, event: ChildEvent, now: number): Activity {
  switch (event.type) {
    case "turn_start":
      return { ...activity, phase: `waiting for the model${TO_READ[activity.lines.at(-1)?.kind ?? "note"] ?? ""}` };
    case "message_update": {
      const update = event.assistantMessageEvent;
      return "delta" in update ? stream(activity, update.type, update.delta, now) : activity;
    }
    case "message_end":
      if (event.message.role === "custom" && event.message.customType === LEADS_ENTRY) {
        const searched = withLine(activity, "call", describeCall(CODE_SEARCH, Object(event.message.details)));
        return withLine(searched, "result", contentText(event.message.content));
      }
      return event.message.role === "assistant" ? finish(activity, event.message, now) : activity;
    case "tool_execution_start": {
      const called = withLine(activity, "call", describeCall(event.toolName, event.args));
      const written = event.toolName === "write" ? String(event.args?.content ?? "").slice(0, MAX_TEXT) : "";
      return { ...withLine(called, "edit", written.replace(/^(?=.)/gm, "+")), phase: "running a tool" };
    }
    case "tool_execution_update":
      return { ...activity, output: lastLines(contentText(event.partialResult?.content ?? [])) };
    case "tool_execution_end": {
      const text = contentText(event.result.content);
      return {
        ...withLine(
          withLine(activity, "edit", String(event.result.details?.diff ?? "")),
          event.isError ? "error" : "result",
          text,
        ),
        context: activity.context + estimateTokens(text),
        output: undefined,
      };
    }
    case "auto_retry_start": {
      const busy = /loading/i.test(event.errorMessage) ? "loading the model" : "waiting for a busy server";
      return { ...activity, phase: isBusy(event.errorMessage) ? busy : "trying again after a server error" };
    }
    case "compaction_start":
      return { ...activity, phase: "compacting its context" };
    case "entry_appended": {
      const { entry } = event;
      if (entry.type === "custom_message") return withLine(activity, "note", contentText(entry.content));
      const check = entry.type === "custom" && entry.customType === CHECK_ENTRY && (entry.data as CheckReport);
      if (!check) return activity;
      const phase = check.state === "running" ? `running the check: ${oneLine(check.command, 80)}` : activity.phase;
      return { ...activity, phase, output: lastLines(check.output ?? "") };
    }
    default:
      return activity;
  }
}

/** A progress bar draws its line again after a carriage return. */
function lastLines(output: string): string | undefined {
  const lines = printable(output.slice(-MAX_TEXT).replace(/.*\r(?!\n|$)/g, "")).split("\n");
  return (
    lines
      .filter((line) => line.trim())
      .slice(-OUTPUT_LINES)
      .join("\n") || undefined
  );
}

function stream(activity: Activity, type: string, delta: string, now: number): Activity {
  const { since, tokens } = activity.stream ?? { since: now, tokens: 0 };
  // Most servers send one token at a time.
  const added = delta.length <= 16 ? 1 : estimateTokens(delta);
  const kind = type === "thinking_delta" ? "thinking" : "text";
  const text = ((activity.live?.kind === kind ? activity.live.text : "") + delta).slice(-MAX_TEXT);
  return {
    ...activity,
    phase: kind === "thinking" ? "thinking" : "writing",
    live: type === "toolcall_delta" ? activity.live : { kind, text },
    context: activity.context + added,
    speed: rate(tokens, now - since) ?? activity.speed,
    stream: { since, tokens: tokens + added },
  };
}

function finish(activity: Activity, { content, usage, errorMessage = "" }: AssistantMessage, now: number): Activity {
  const speed = rate(usage.output, now - (activity.stream?.since ?? now)) ?? activity.speed;
  let next: Activity = {
    ...activity,
    live: undefined,
    stream: undefined,
    speed,
    context: usage.totalTokens || activity.context,
  };
  for (const block of content) {
    if (block.type !== "toolCall")
      next = withLine(next, block.type, block.type === "text" ? block.text : block.thinking);
  }
  // A busy server repeats the same error.
  return activity.lines.at(-1)?.text === errorMessage ? next : withLine(next, "error", errorMessage);
}

function rate(tokens: number, ms: number): number | undefined {
  return tokens > 0 && ms >= MIN_SAMPLE_MS ? (tokens * 1000) / ms : undefined;
}

/** Such as `read src/a.ts`. */
function describeCall(tool: string, args: Record<string, unknown> | null): string {
  const main = [args?.command, args?.pattern, args?.query, args?.path].filter((value) => typeof value === "string");
  const all = Object.keys(args ?? {}).length > 0 ? JSON.stringify(args) : "";
  return oneLine(`${tool} ${main.join(" ") || all}`.slice(0, MAX_TEXT), 300);
}
