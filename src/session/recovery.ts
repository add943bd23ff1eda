/**
 * Before anything else happens in a repository, its waiting work is found again if the project has moved, and a landing
 * that a killed Pi left half done is finished or rolled back.
 */
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { lazy } from "../core/concurrency.ts";
import { messageOf } from "../core/errors.ts";
import { realPath, repositoryOf, statePath, worktreeHomes } from "../core/paths.ts";

const landings = lazy(() => import("../store/landings.ts"));
const turn = lazy(() => import("../isolation/landing/turn.ts"));
const moved = lazy(() => import("../isolation/worktree/moved-project.ts"));

/** Returns what to tell the user. */
export async function recoverLandings(cwd: string): Promise<string[]> {
  const repository = repositoryOf(realPath(cwd));
  if (!repository || ![statePath("landings"), ...worktreeHomes()].some(existsSync)) return [];
  try {
    await (await moved()).adoptMovedWork(cwd);
    const names = await readdir(statePath("landings")).catch(() => []);
    if (!names.some((name) => /\.(writing|written)$/.test(name))) return [];
    if ((await landings()).listLandings(repository, "writing", "written").length === 0) return [];
    return await (await turn()).withLandingTurn(repository, async (recovered) => recovered);
  } catch (error) {
    return [messageOf(error)];
  }
}
