/** Numbers what `read` returns, so that the model can cite it. Not for a role that edits: it would copy the numbers. */
import { type ExtensionAPI, isReadToolResult } from "@earendil-works/pi-coding-agent";
import type { Child } from "../../kernel/child/child.ts";
import { WRITE_TOOLS } from "../../kernel/roles/tool-table.ts";

/** Pi's own last line, which says how to read on. */
const NOTICE = /(\n\n\[[^\n]*Use offset=\d+ to continue\.\])?$/;

export function numberLines(pi: ExtensionAPI, child: Child): void {
  if (child.role.tools.some((tool) => WRITE_TOOLS.includes(tool))) return;
  pi.on("tool_result", (event) => {
    // A script that calls `read` wants the file as it is.
    if (!isReadToolResult(event) || event.isError || event.parentToolCallId) return undefined;
    const [block, ...others] = event.content;
    if (block?.type !== "text" || others.length > 0 || block.text.startsWith("Read image file ")) return undefined;
    if (block.text === "" || event.details?.truncation?.firstLineExceedsLimit) return undefined;

    // A replaced `read` may number the lines itself.
    if (child.replacements.has("read") && /^\s*\d+\W.*\n\s*\d+\W/.test(block.text)) return undefined;

    const { index, 0: notice = "" } = NOTICE.exec(block.text) ?? {};
    const first = Math.max(1, Math.floor(Number(event.input.offset)) || 1);
    const code = notice ? block.text.slice(0, index) : block.text.replace(/\n$/, "");
    const numbered = code.split("\n").map((line, at) => `${first + at}: ${line}`);
    return { content: [{ type: "text", text: numbered.join("\n") + notice }] };
  });
}
