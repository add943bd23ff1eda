/** Runs a role's `check` or `setup` command, and keeps the part of its output that says what went wrong. */

import type { BashOperations } from "@earendil-works/pi-coding-agent";
import { CHILD_ENV } from "../../kernel/protocol.ts";
import { newLogFile, shortenLog } from "../logs/excerpt.ts";

/** The type of the child's entry that holds a `CheckResult`. */
export const CHECK_ENTRY = "pi-subagent-check";

/** Of a longer output, this much is kept from the start, and as much from the end. */
const KEPT_BYTES = 4 * 1024 * 1024;

/** Undefined if the command succeeds. Otherwise its exit code and output, in words. */
export async function whyCommandFails(
  shell: BashOperations,
  command: string,
  cwd: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const [start, end]: [Buffer[], Buffer[]] = [[], []];
  let [startBytes, endBytes] = [0, 0];
  const onData = (data: Buffer): void => {
    const isStart = startBytes < KEPT_BYTES;
    (isStart ? start : end).push(data);
    if (isStart) startBytes += data.length;
    else endBytes += data.length;
    while (endBytes > KEPT_BYTES && end.length > 1) endBytes -= end.shift()?.length ?? 0;
  };
  const ending = await shell.exec(command, cwd, { onData, signal }).then(
    ({ exitCode }) => exitCode !== 0 && (exitCode === null ? "was killed" : `exited with code ${exitCode}`),
    (error) => {
      const [, seconds] = /^timeout:(.*)/.exec(error.message) ?? [];
      if (!seconds) throw error;
      return `did not end within \`commandTimeout\`, ${seconds} s, and was stopped`;
    },
  );
  if (!ending) return undefined;
  const output = shortenLog(Buffer.concat([...start, ...end]).toString(), process.env[CHILD_ENV] && newLogFile());
  return `\`${command}\` ${ending}${output ? `:\n${output}` : ", and printed nothing."}`;
}
