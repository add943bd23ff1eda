/** The stages that give a child its place to work: a directory, a worktree, a conversation, and the repository to itself. */
import { statSync } from "node:fs";
import { isLocked, mutex } from "../../core/concurrency.ts";
import { RunError } from "../../core/errors.ts";
import { realPath, repositoryOf, userPath } from "../../core/paths.ts";
import type { Role } from "../../core/role.ts";
import { WRITE_TOOLS } from "../../core/tools.ts";
import { closeWorktree, createWorktree } from "../../isolation/worktree.ts";
import type { Attempt } from "../../process/verdict.ts";
import { conversationFile, recordOwner } from "../../store/conversations.ts";
import type { ChildTask, Scope, Stage } from "../scope.ts";

export const inDirectory: Stage = (task, _scope, next) =>
  next({ ...task, cwd: directoryOf(task.role, task.base) ?? task.cwd });

export function directoryOf(role: Role, base: string): string | undefined {
  if (!role.cwd) return undefined;
  const path = userPath(role.cwd, base);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw new RunError("ROLE_INVALID", `its \`cwd\`, ${path}, is not a directory. Create it, or correct the role.`);
}

/** The steps of a chain share the chain's worktree. */
export const inWorktree: Stage = async (task, { report }, next) => {
  if (!task.role.worktree || task.worktree) return next(task);
  report({ type: "wait", reason: "making a worktree" });
  const worktree = await createWorktree(task.cwd).finally(() => report({ type: "wait", reason: undefined }));
  const attempt = await next({ ...task, worktree });
  return { ...attempt, notes: [...attempt.notes, ...(await closeWorktree(worktree))] };
};

export const inConversation: Stage = (task, scope, next) => {
  if (task.role.session !== "persistent") return next(task);
  const conversation = conversationFile(scope.host.session, task.role.name, task.cwd);
  return inTurn(conversation, "Waiting: an earlier call is using this role's conversation", scope, () => {
    recordOwner(scope.host.session);
    return next({ ...task, conversation });
  });
};

export const oneWriterAtATime: Stage<ChildTask> = (task, scope, next) => {
  const { role, cwd, worktree } = task;
  const writes = role.limitsTools && role.tools.some((tool) => WRITE_TOOLS.includes(tool));
  if (!writes || worktree) return next(task);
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
