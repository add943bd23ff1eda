/** A landing that a killed Pi left half done is finished or rolled back before anything else happens in its repository. */
import { readdir } from "node:fs/promises";
import { lazy } from "../core/concurrency.ts";
import { messageOf } from "../core/errors.ts";
import { realPath, repositoryOf, statePath } from "../core/paths.ts";

const landings = lazy(() => import("../store/landings.ts"));
const turn = lazy(() => import("../isolation/landing/turn.ts"));

/** Returns what to tell the user. */
export async function recoverLandings(cwd: string): Promise<string[]> {
  const names = await readdir(statePath("landings")).catch(() => []);
  if (!names.some((name) => /\.(writing|written)$/.test(name))) return [];
  const repository = repositoryOf(realPath(cwd));
  if (!repository || (await landings()).listLandings(repository, "writing", "written").length === 0) return [];
  return (await turn())
    .withLandingTurn(repository, async (recovered) => recovered)
    .catch((error) => [messageOf(error)]);
}
