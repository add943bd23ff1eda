/** Makes and combines the results of stages. */
import { toErrorData } from "../core/errors.ts";
import { NO_CHANGE_NOTE } from "../core/protocol.ts";
import { type Attempt, type Check, NO_ATTEMPT } from "../process/verdict.ts";
import { listFiles, notableFiles } from "../text/changed-files.ts";
import { oneLine } from "../text/printable.ts";

const MAX_LISTED = 8;

export function failedAttempt(error: unknown): Attempt {
  return { ...NO_ATTEMPT, error: toErrorData(error) };
}

/** The outcome of `later`, with all that `earlier` has left behind. */
export function followedBy(earlier: Attempt, later: Attempt): Attempt {
  const isRunAgain = ({ command, folder }: Check): boolean =>
    later.checks.some((check) => check.command === command && check.folder === folder);
  const doubt = later.hasChangedFiles ? "a later step changed files, and it did not run again" : undefined;
  const notes = [...earlier.notes, ...later.notes];
  const hasChanged = [earlier, later].some(({ hasChangedFiles, worktrees }) => hasChangedFiles || worktrees.length > 0);
  const earlierChecks = earlier.checks.filter((check) => !isRunAgain(check));
  return {
    ...later,
    turns: earlier.turns + later.turns,
    // One step may change nothing while another does.
    notes: hasChanged
      ? notes.filter((note) => note !== NO_CHANGE_NOTE)
      : notes.filter((note, at) => note !== NO_CHANGE_NOTE || notes.indexOf(note) === at),
    checks: [...earlierChecks.map((check) => ({ ...check, doubt: check.doubt ?? doubt })), ...later.checks],
    changed: [...new Set([...earlier.changed, ...later.changed])],
    mayHaveChanged: [...new Set([...earlier.mayHaveChanged, ...later.mayHaveChanged])],
    losses: { ...earlier.losses, ...later.losses },
    whyUnknown: earlier.whyUnknown ?? later.whyUnknown,
    hasChangedFiles: earlier.hasChangedFiles || later.hasChangedFiles,
    diff: earlier.diff + later.diff,
    worktrees: [...earlier.worktrees, ...later.worktrees],
  };
}

export function withNotes(attempt: Attempt, ...notes: string[]): Attempt {
  return { ...attempt, notes: [...attempt.notes, ...notes] };
}

/** The lines that say what was changed in the user's tree. None if nothing was. */
export function describeChanges({ changed, mayHaveChanged, losses, checks, whyUnknown }: Attempt): string[] {
  const commands = checks.map(({ command }) => command);
  const list = (paths: string[]): string => listFiles(paths, notableFiles(paths, losses, commands), losses, MAX_LISTED);
  const uncertain = mayHaveChanged.filter((path) => !changed.includes(path));
  return [
    ...(changed.length > 0 ? [`Changed: ${list(changed)}`] : []),
    ...(uncertain.length > 0 ? [`Changed meanwhile, by this run or by another writer: ${list(uncertain)}`] : []),
    ...(whyUnknown ? [`What its commands changed cannot be known: ${oneLine(whyUnknown, 200)}`] : []),
  ];
}

export function describeChecks({ checks }: Attempt): string[] {
  return checks
    .filter(({ hasPassed }) => hasPassed)
    .map(({ command, folder, doubt }) => {
      const what = `${oneLine(command, 200)}${folder ? ` (in ${oneLine(folder, 200)})` : ""}`;
      return doubt ? `[The check does not count, since ${doubt}: ${what}]` : `Check passed: ${what}`;
    });
}
