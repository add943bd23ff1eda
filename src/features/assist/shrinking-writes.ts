/** A model may `write` only the part of a file that it has changed. Such a write is refused once, by the count of lines. */
import { type ExtensionAPI, isToolCallEventType } from "@earendil-works/pi-coding-agent";
import type { Child } from "../../kernel/child/child.ts";
import { textAt } from "../tool-handlers/text-at.ts";

/** A file must shrink by this many lines, and by this share of them. */
const LEAST_LINES = 10;
const LEAST_SHARE = 1 / 3;

export function refuseShrinkingWrites(pi: ExtensionAPI, { project }: Child): void {
  /** The texts that it has been warned against replacing. */
  const warned = new Set<string>();
  const linesOf = (text: string): string[] =>
    text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);

  pi.on("tool_call", async (event, { cwd }) => {
    if (!isToolCallEventType("write", event)) return undefined;
    const { path, content } = event.input;
    const text = await textAt(path, cwd, project);
    if (text === undefined || warned.has(text)) return undefined;
    const [before, after] = [linesOf(text), linesOf(content)];
    const lost = before.length - after.length;
    if (lost < Math.max(LEAST_LINES, before.length * LEAST_SHARE)) return undefined;
    warned.add(text);
    const advice = "To change a part of the file, use edit. If you mean to remove those lines, send this write again.";
    return {
      block: true,
      reason: `Not written: write replaces all of ${path}, and ${lost} of its ${before.length} lines would go. ${advice}`,
    };
  });
}
