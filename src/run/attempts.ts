/** Makes and combines the results of stages. */
import { toErrorData } from "../core/errors.ts";
import { type Attempt, NO_ATTEMPT } from "../process/verdict.ts";
import { listOf } from "../text/printable.ts";

export function failedAttempt(error: unknown): Attempt {
  return { ...NO_ATTEMPT, error: toErrorData(error) };
}

/** The outcome of `later`, with all that `earlier` has left behind. */
export function followedBy(earlier: Attempt, later: Attempt): Attempt {
  return {
    ...later,
    turns: earlier.turns + later.turns,
    notes: [...earlier.notes, ...later.notes],
    changed: [...new Set([...earlier.changed, ...later.changed])],
    mayHaveChanged: [...new Set([...earlier.mayHaveChanged, ...later.mayHaveChanged])],
    isListPartial: earlier.isListPartial || later.isListPartial,
    diff: earlier.diff + later.diff,
    worktrees: [...earlier.worktrees, ...later.worktrees],
  };
}

export function withNotes(attempt: Attempt, ...notes: string[]): Attempt {
  return { ...attempt, notes: [...attempt.notes, ...notes] };
}

/** The lines that say what was changed in the user's tree. None if nothing is known to have changed. */
export function describeChanges({ changed, mayHaveChanged, isListPartial }: Attempt): string[] {
  const uncertain = mayHaveChanged.filter((path) => !changed.includes(path));
  const more = isListPartial ? ". Its commands may have changed other files" : "";
  return [
    ...(changed.length > 0 ? [`Changed: ${listOf(changed, 8)}${more}`] : []),
    ...(uncertain.length > 0 ? [`Changed meanwhile, by this run or by another writer: ${listOf(uncertain, 8)}`] : []),
  ];
}
