/** The stages that give a child its place to work: a directory, a conversation, and the repository to itself. */
import { existsSync, statSync } from "node:fs";
import { isLocked, mutex } from "../../core/concurrency.ts";
import { RunError } from "../../core/errors.ts";
import { withLock } from "../../core/lock.ts";
import { realPath, repositoryOf, userPath } from "../../core/paths.ts";
import type { Role } from "../../core/role.ts";
import { canWrite, WRITE_TOOLS } from "../../core/tools.ts";
import { locate } from "../../isolation/worktree/create.ts";
import type { Attempt } from "../../process/verdict.ts";
import { repairConversation } from "../../store/conversation-file.ts";
import { recordOwner } from "../../store/conversations.ts";
import { withNotes } from "../attempts.ts";
import type { ChildTask, Scope, Stage } from "../scope.ts";

export const inDirectory: Stage = (task, _scope, next) => {
  const cwd = directoryOf(task.role, task.base);
  return next(cwd ? { ...task, cwd, roleDirectory: undefined } : task);
};

export function directoryOf(role: Role, base: string): string | undefined {
  if (!role.cwd) return undefined;
  const path = userPath(role.cwd, base);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw new RunError("ROLE_INVALID", `its \`cwd\`, ${path}, is not a directory. Create it, or correct the role.`);
}

export const inConversation: Stage = (task, { host, controls, report }, next) => {
  const { conversation, role, cwd, worktree } = task;
  if (!conversation || (role.session !== "persistent" && !existsSync(conversation))) return next(task);
  if (role.session === "persistent") recordOwner(host.session);
  const converse = async (): Promise<Attempt> => {
    report({ type: "wait", reason: undefined });
    const notes = repairConversation(conversation, worktree ? locate(worktree, cwd) : cwd);
    return withNotes(await next(task), ...notes);
  };
  // Two Pis can have one saved session open.
  const reason = "Waiting: an earlier call is using this role's conversation";
  return withLock(conversation, converse, { signal: controls.signal, onWait: () => report({ type: "wait", reason }) });
};

export const oneWriterAtATime: Stage<ChildTask> = (task, scope, next) => {
  const { role, cwd, worktree } = task;
  if (worktree && task.sharesWorktree && (canWrite(role.tools) || role.check)) {
    return inTurn(worktree.path, "Waiting: another step is writing in the chain's worktree", scope, () => next(task));
  }
  if (worktree || !role.tools.some((tool) => WRITE_TOOLS.includes(tool))) return next(task);
  const reason = "Waiting: another child is writing in this repository. To run both at once, set `worktree: true`";
  return inTurn(repositoryOf(realPath(cwd)) ?? realPath(cwd), reason, scope, () => next(task));
};

function inTurn(
  key: string,
  reason: string,
  { report, controls }: Scope,
  work: () => Promise<Attempt>,
): Promise<Attempt> {
  if (isLocked(key)) report({ type: "wait", reason });
  const start = (): Promise<Attempt> => {
    report({ type: "wait", reason: undefined });
    return work();
  };
  return mutex(key, start, controls.signal);
}
