/** Finds out which files a child changes in the user's tree. A worktree's patch lists its own. */
import { relative } from "node:path";
import { isWithin, realPath, toolPath } from "../../core/paths.ts";
import { canWrite } from "../../core/tools.ts";
import { watchChanges } from "../../isolation/changes.ts";
import type { ChildTask, Stage } from "../scope.ts";

export const listChanges: Stage<ChildTask> = async (task, { controls }, next) => {
  const { role, cwd, base, worktree } = task;
  if (worktree || !(canWrite(role.tools) || role.check)) return next(task);
  const watch = await watchChanges(cwd, controls.signal);
  const attempt = await next(task);
  const { edited = [], ranCommands } = attempt;
  const known = edited.map((path) => toolPath(path, cwd));
  // Without commands, the child can have changed only what it has edited. Anything else was the user.
  const seen = await watch.finish(ranCommands ? undefined : known);

  const shown = (path: string): string => (isWithin(path, realPath(base)) ? relative(realPath(base), path) : path);
  const others = (seen?.paths ?? []).filter((path) => !known.includes(path)).map(shown);
  // Git does not see an ignored file. It does see that an edit was taken back.
  const own = known.filter((path) => !seen || seen.paths.includes(path) || !seen.covers(path)).map(shown);
  return {
    ...attempt,
    changed: [...new Set(watch.isShared ? own : [...own, ...others])],
    mayHaveChanged: watch.isShared ? others : [],
    isListPartial: !seen && ranCommands,
    diff: seen?.diff ?? "",
  };
};
