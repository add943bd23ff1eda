/** Runs a role's `check` or `setup` command, and keeps the part of its output that says what went wrong. */
import type { BashOperations } from "@earendil-works/pi-coding-agent";
import { usefulOutput } from "./useful-output.ts";

/** The type of the child's entry that holds a `CheckResult`. */
export const CHECK_ENTRY = "pi-subagent-check";

/** Of a longer output, this much is kept from the start, and as much from the end. */
const KEPT_BYTES = 256 * 1024;

/** Undefined if the command succeeds. Otherwise its exit code and output, in words. */
export async function whyCommandFails(
  shell: BashOperations,
  command: string,
  cwd: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  let [start, end] = [Buffer.alloc(0), Buffer.alloc(0)];
  const onData = (data: Buffer): void => {
    if (start.length < KEPT_BYTES) start = Buffer.concat([start, data]);
    else end = Buffer.concat([end, data]).subarray(-KEPT_BYTES);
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
  const output = usefulOutput(Buffer.concat([start, end]).toString());
  return `\`${command}\` ${ending}${output ? `:\n${output}` : ", and printed nothing."}`;
}
