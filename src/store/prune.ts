/** Removes what has outlived `keepRunsDays`. What this package does not recognise stays, and so does waiting work. */
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { realPath, repositoryOf, statePath } from "../core/paths.ts";
import { isAlive, isOlder, listFolder } from "./files.ts";
import { folderOf, listLandings } from "./landings.ts";
import { DEFAULT_KEEP_DAYS, listRunIds, readOwner, runFile } from "./runs.ts";
import { abandonedTemporaryFolders } from "./temporary.ts";
import { allWorktrees, idOf } from "./worktrees.ts";

export interface Retention {
  cwd: string;
  /** The setting in that directory. Another directory may have another, so its runs go by the one that they started with. */
  keepDays?: number;
  /** The id of a session that is ending. */
  endingSession?: string;
}

/** Returns how many runs and landings it has removed. */
export function prune(retention: Retention): { runs: number; landings: number } {
  const waiting = allWorktrees().filter(({ isApplied }) => !isApplied);
  const held = new Set(waiting.flatMap((worktree) => [idOf(worktree), worktree.run, ...(worktree.runs ?? [])]));
  const runs = listRunIds().filter((run) => !held.has(run) && hasExpired(run, retention));
  const landings = expiredLandings(retention);
  const others = [...expiredIndexes(retention), ...abandonedTemporaryFolders()];
  for (const folder of [...runs.map((run) => runFile(run)), ...landings, ...others])
    rmSync(folder, { recursive: true, force: true });
  return { runs: runs.length, landings: landings.length };
}

function hasExpired(run: string, { cwd, keepDays = DEFAULT_KEEP_DAYS, endingSession }: Retention): boolean {
  const owner = readOwner(run);
  if (!owner || existsSync(runFile(run, "history.json.lock"))) return false;
  const days = owner.cwd === cwd && owner.keepDays > 0 ? keepDays : owner.keepDays;
  if (days > 0) return listFolder(runFile(run), /./).every((file) => isOlder(file, days));
  return (
    owner.pid === undefined || !isAlive(owner.pid) || (owner.pid === process.pid && owner.session === endingSession)
  );
}

function expiredIndexes({ keepDays = DEFAULT_KEEP_DAYS, endingSession }: Retention): string[] {
  const indexes = listFolder(statePath("indexes"), /^[0-9a-f]+\.index/);
  return indexes.filter((file) => (keepDays > 0 ? isOlder(file, keepDays) : endingSession !== undefined));
}

/** An unfinished landing never expires. One that was only being saved has no record, and goes after a day. */
function expiredLandings({ cwd, keepDays = DEFAULT_KEEP_DAYS, endingSession }: Retention): string[] {
  const repository = repositoryOf(realPath(cwd));
  const finished = listLandings("all", "landed", "closed").filter((landing) => {
    const days = landing.worktree.repository === repository ? keepDays : Math.max(keepDays, DEFAULT_KEEP_DAYS);
    return days > 0 ? isOlder(join(folderOf(landing), "diff"), days) : endingSession !== undefined;
  });
  const abandoned = listFolder(statePath("landings"), /\.saving$/).filter((folder) =>
    isOlder(join(folder, ".gitignore"), 1),
  );
  return [...finished.map(folderOf), ...abandoned];
}
