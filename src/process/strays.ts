/** A child can be killed between starting a shell and reporting it. On Linux, the shell's environment gives it away. */
import { readdir, readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

const MAX_READS = 20;
const PAUSE_MS = 5;

/** Kills every process whose environment has `mark`, which is a `NAME=value`. */
export async function killStrays(mark: string): Promise<void> {
  const killed = new Set<string>();
  const killIfMarked = async (pid: string): Promise<void> => {
    if (!(await environmentOf(pid)).includes(mark)) return;
    killed.add(pid);
    process.kill(Number(pid), "SIGKILL");
  };
  // A stray can start another after the list was made, so every kill calls for a new list.
  for (let before = -1; before < killed.size; ) {
    before = killed.size;
    const pids = (await readdir("/proc").catch(() => [])).filter((name) => /^\d+$/.test(name) && !killed.has(name));
    // It fails for a process that has ended, or is another user's.
    await Promise.allSettled(pids.map(killIfMarked));
  }
}

/** While a process starts a program, its environment reads as empty. */
async function environmentOf(pid: string): Promise<string[]> {
  for (let reads = 0; reads < MAX_READS; reads++) {
    const text = await readFile(`/proc/${pid}/environ`, "utf8");
    if (text) return text.split("\0");
    await sleep(PAUSE_MS);
  }
  return [];
}
