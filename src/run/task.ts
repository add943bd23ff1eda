/** What a call must hold, whichever role it is for. */
import { Failure } from "../errors.ts";

const MAX_TASK_BYTES = 1024 * 1024;

export function isSound(text: string): boolean {
  return text.trim() !== "" && Buffer.byteLength(text) <= MAX_TASK_BYTES;
}

export function checkTask(agent: string, task: string): void {
  const missing = agent.trim() === "" ? "agent" : task.trim() === "" ? "task" : undefined;
  if (missing) {
    const how = 'Call it as {"agent": "<role>", "task": "<what to do>"}, once for each task.';
    throw new Failure("BAD_CALL", `\`${missing}\` is missing or empty. ${how}`);
  }
  const bytes = Buffer.byteLength(task);
  if (bytes > MAX_TASK_BYTES) {
    throw new Failure(
      "BAD_CALL",
      `the task is ${bytes} bytes, and the limit is 1 MB. Put it in a file, and name that.`,
    );
  }
}
