/**
 * Before anything else happens in a repository, its waiting work is found again if the project has moved, and a landing
 * that a killed Pi left half done is finished or rolled back.
 */

import { readdir } from "node:fs/promises";
import { load } from "../../kernel/concurrency.ts";
import { messageOf } from "../../kernel/errors.ts";
import { realPath, repositoryOf, statePath } from "../../kernel/paths.ts";
import type { Session } from "../../kernel/session/open.ts";
import { listLandings } from "./landing/store.ts";
import { adoptMovedWork } from "./moved-project.ts";

export async function recoverLandings({ ctx, host }: Session): Promise<void> {
  host.warn(...(await recover(ctx.cwd)));
}

/** Returns what to tell the user. */
async function recover(cwd: string): Promise<string[]> {
  const repository = repositoryOf(realPath(cwd));
  if (!repository) return [];
  try {
    await adoptMovedWork(cwd);
    const names = await readdir(statePath("landings")).catch(() => []);
    if (!names.some((name) => /\.(writing|written)$/.test(name))) return [];
    if (listLandings(repository, "writing", "written").length === 0) return [];
    return await (await load(() => import("./landing/lock.ts"))).withLandingLock(
      repository,
      async (recovered) => recovered,
    );
  } catch (error) {
    return [messageOf(error)];
  }
}
