/** Shortens the result of a shell command, if that is a long log. */

import { lstatSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname } from "node:path";
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { accessOf } from "../../kernel/roles/tool-table.ts";
import { filterResult } from "../tool-handlers/runner.ts";
import { MAX_CHARACTERS, newLogFile, SUCCESS, shortenLog } from "./excerpt.ts";
import { showsText } from "./viewers.ts";

/** A shorter log costs less than the turn in which the model might ask for the rest. */
const MAX_WHOLE_CHARACTERS = MAX_CHARACTERS * 1.5;
const MAX_BYTES = 8 * 1024 * 1024;
/** What a command does, if it succeeds and still writes a log. */
const WORK = /\b(\w*test\w*|spec|jest|mocha|tox|build|compile|make|install|ci|gradlew?|mvn)\b/i;
/** What Pi adds to an output that it has cut, and to that of a command which has failed. */
const CUT_NOTICE = /\n\n\[[^\n]*Full output: ([^\n\]]*)\]/;
const STATUS = /\n\nCommand (exited|timed out|aborted|terminated)[^\n]*$/;

export function shortenLogs(pi: ExtensionAPI): void {
  pi.on("tool_result", async (event, ctx) => {
    const { toolName, input, content, isError, parentToolCallId } = event;
    const [text, command] = [contentText(content), String(input.command)];
    if (accessOf(toolName) !== "shell" || parentToolCallId || text.length <= MAX_WHOLE_CHARACTERS) return undefined;
    if (showsText(command) || !(isError || WORK.test(command) || listsPasses(text))) return undefined;

    const status = STATUS.exec(text)?.[0] ?? "";
    const output = text.slice(0, text.length - status.length);
    // Pi keeps only the end of a very long output, and the failure may lie before that. The handlers have yet to see that part.
    const saved = savedByPi(CUT_NOTICE.exec(output)?.[1]);
    const filtered =
      saved &&
      (await filterResult(ctx, {
        ...event,
        parentToolCallId: event.toolCallId,
        content: [{ type: "text", text: saved }],
      }));
    const whole = filtered ? contentText(filtered.content) : output;
    return { content: [{ type: "text", text: shortenLog(whole, newLogFile()) + status }] };
  });
}

function listsPasses(text: string): boolean {
  const lines = text.split("\n");
  return lines.filter((line) => SUCCESS.test(line)).length > lines.length / 3;
}

/** A command can print any path, so only a file of Pi's is read. */
function savedByPi(file = ""): string | undefined {
  if (dirname(file) !== tmpdir() || !/^pi-[\w-]+\.log$/.test(basename(file))) return undefined;
  const stats = lstatSync(file, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= MAX_BYTES ? readFileSync(file, "utf8") : undefined;
}
