import { readdir, readFile } from "node:fs/promises";
import { CHILD_ENV } from "../child/protocol.ts";

/**
 * A child can be killed between starting a shell and reporting it. On Linux, what it started is known by the child's
 * private folder in its environment.
 */
export async function killStrays(folder: string): Promise<void> {
  const pids = (await readdir("/proc").catch(() => [])).filter((name) => /^\d+$/.test(name));
  for (const pid of pids) {
    try {
      const environment = (await readFile(`/proc/${pid}/environ`, "utf8")).split("\0");
      if (environment.includes(`${CHILD_ENV}=${folder}`)) process.kill(Number(pid), "SIGKILL");
    } catch {
      // it has ended, or is another user's
    }
  }
}
