/** A file that takes more of the window than this is outlined, unless the model asks for a range. */

import { contentText } from "@earendil-works/pi-ai";
import { type ExtensionAPI, type ExtensionContext, isReadToolResult } from "@earendil-works/pi-coding-agent";
import type { Child } from "../../kernel/child/child.ts";
import { toolPath } from "../../kernel/host/tool-path.ts";
import { WRITE_TOOLS } from "../../kernel/roles/tool-table.ts";
import { estimateTokens } from "../../kernel/text/tokens.ts";
import { parseDefinitions } from "../search/parser.ts";
import { mayShowIn } from "../tool-handlers/may-show.ts";
import { linesOf, readText } from "../tool-handlers/read-file.ts";
import { withCitablePaths } from "./grep-paths.ts";
import { NOTICE, withLineNumbers } from "./line-numbers.ts";
import { outlineOf } from "./outline.ts";

const WHOLE_FILE_SHARE = 1 / 5;
const MAX_OUTLINE_TOKENS = 2400;
const MAX_FILE_BYTES = 16 * 1024 * 1024;
/** Of the model's latest words, and of the latest error. */
const MAX_HINT_LENGTH = 2000;

export function shapeReads(pi: ExtensionAPI, child: Child): void {
  // A role that edits would copy the numbers into its edits.
  const hasNumbers = !child.role.tools.some((tool) => WRITE_TOOLS.includes(tool));

  pi.on("tool_result", async (event, ctx) => {
    const [block, ...others] = event.content;
    // A script that calls a tool wants the result as it is.
    if (event.isError || event.parentToolCallId || block?.type !== "text" || others.length > 0) return undefined;
    if (event.toolName === "grep")
      return { content: [{ type: "text", text: await withCitablePaths(block.text, event.input, ctx.cwd) }] };
    if (!isReadToolResult(event) || block.text === "" || block.text.startsWith("Read image file ")) return undefined;
    if (event.details?.truncation?.firstLineExceedsLimit) return undefined;
    // A replaced `read` may number the lines itself.
    if (child.replacements.has("read") && /^\s*\d+\W.*\n\s*\d+\W/.test(block.text)) return undefined;

    const { path, offset, limit } = event.input;
    const outline = offset || limit ? undefined : await outlineIfLong(String(path), block.text, hasNumbers, child, ctx);
    const first = Math.max(1, Math.floor(Number(offset)) || 1);
    const text = outline ?? (hasNumbers ? withLineNumbers(block.text, first) : undefined);
    return text === undefined ? undefined : { content: [{ type: "text", text }] };
  });
}

/** `returned` is what the tool and the user's handlers have made of the file. */
async function outlineIfLong(
  path: string,
  returned: string,
  hasNumbers: boolean,
  child: Child,
  ctx: ExtensionContext,
): Promise<string | undefined> {
  const share = (ctx.model?.contextWindow || Number.POSITIVE_INFINITY) * WHOLE_FILE_SHARE;
  const isCut = Boolean(NOTICE.exec(returned)?.[0]);
  if (!isCut && estimateTokens(returned) <= share) return undefined;
  // The rest of a file that Pi has cut is shown only if a read would give it as it is on disk.
  const file = isCut && (await toolPath("read", path, ctx.cwd));
  const text = file ? (await mayShowIn(child, ctx)(path)) && readText(file, MAX_FILE_BYTES) : returned;
  if (!text || estimateTokens(text.slice(0, share * 20)) <= share) return undefined;
  const lines = linesOf(text);
  const parts = {
    path,
    lines,
    definitions: await parseDefinitions(path, lines),
    task: child.task,
    hints: hintsIn(ctx),
  };
  return outlineOf(parts, Math.min(MAX_OUTLINE_TOKENS, share * 0.85), hasNumbers);
}

/** What the model has just said, and what has last gone wrong, tell what it is looking for. */
function hintsIn({ sessionManager }: ExtensionContext): string {
  const messages = sessionManager.getBranch().flatMap((entry) => (entry.type === "message" ? entry.message : []));
  const reply = messages.findLast((message) => message.role === "assistant");
  const words =
    reply?.content.map((block) => (block.type === "thinking" ? block.thinking : contentText([block]))).join("\n") ?? "";
  const result = messages.findLast((message) => message.role === "toolResult");
  return [words, result?.isError ? contentText(result.content) : ""]
    .map((text) => text.slice(-MAX_HINT_LENGTH))
    .join("\n");
}
