/** The stages that give a child its place to work: a directory, a conversation, and the repository to itself. */
import { statSync } from "node:fs";
import { isLocked, mutex } from "../../core/concurrency.ts";
import { RunError } from "../../core/errors.ts";
import { realPath, repositoryOf, userPath } from "../../core/paths.ts";
import type { Role } from "../../core/role.ts";
import { canWrite, WRITE_TOOLS } from "../../core/tools.ts";
import { locate } from "../../isolation/worktree.ts";
import type { Attempt } from "../../process/verdict.ts";
import { lockConversation, repairConversation } from "../../store/conversation-file.ts";
import { recordOwner } from "../../store/conversations.ts";
import { withNotes } from "../attempts.ts";
import type { ChildTask, Scope, Stage } from "../scope.ts";

export const inDirectory: Stage = (task, _scope, next) =>
  next({ ...task, cwd: directoryOf(task.role, task.base) ?? task.cwd });

export function directoryOf(role: Role, base: string): string | undefined {
  if (!role.cwd) return undefined;
  const path = userPath(role.cwd, base);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw new RunError("ROLE_INVALID", `its \`cwd\`, ${path}, is not a directory. Create it, or correct the role.`);
}

export const inConversation: Stage = (task, scope, next) => {
  const { conversation, role, cwd, worktree } = task;
  if (!conversation) return next(task);
  const { host, controls, report } = scope;
  const reason = "Waiting: an earlier call is using this role's conversation";
  return inTurn(conversation, reason, scope, async () => {
    if (role.session === "persistent") recordOwner(host.session);
    const unlock = await lockConversation(conversation, controls.signal, () => report({ type: "wait", reason }));
    try {
      report({ type: "wait", reason: undefined });
      const notes = repairConversation(conversation, worktree ? locate(worktree, cwd) : cwd);
      return withNotes(await next(task), ...notes);
    } finally {
      await unlock();
    }
  });
};

export const oneWriterAtATime: Stage<ChildTask> = (task, scope, next) => {
  const { role, cwd, worktree } = task;
  if (worktree && task.sharesWorktree && canWrite(role.tools)) {
    return inTurn(worktree.path, "Waiting: another step is writing in the chain's worktree", scope, () => next(task));
  }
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
