/**
 * What a child can ask of its parent, which is mostly to put a call to the guards. Their rules are
 * written for the parent's directory and the user's own
 * files, so they see each path as the parent would give it, wherever the child works.
 */
import { isAbsolute, join, relative } from "node:path";
import { isWithin, realPath } from "../core/paths.ts";
import type { GuardedCall, Ruling } from "../core/protocol.ts";
import { accessOf } from "../core/tools.ts";
import { toolPath } from "../host/tool-path.ts";
import { locate } from "../isolation/worktree/create.ts";
import type { Services } from "../process/supervise.ts";
import { replaceFolder } from "../text/file-names.ts";
import { oneLine } from "../text/printable.ts";
import type { ChildTask, Scope } from "./scope.ts";

export function servicesFor(task: ChildTask, scope: Scope): Services {
  const { host, setup, runId, controls, report, isCalledByModel } = scope;
  const place = [task.worktree && "a worktree", relative(setup.cwd, task.cwd)].filter(Boolean).join(", ");
  const label = oneLine(`${task.role.name} (run ${runId}${place && `, in ${place}`})`, 200);

  const judge = async (call: GuardedCall, signal = controls.signal): Promise<Ruling> => {
    const { toolName } = call;
    await host.reloaded();
    if (isCalledByModel && accessOf(toolName) === "write" && setup.isWritingWithheld()) {
      return { block: true, reason: "The user has switched off changes to files for now. Say what is left to do." };
    }
    const shown = await asParentSeesIt(call, task, setup.cwd);
    const ruling = await host.judge(
      { toolName, toolCallId: `${runId}-${call.toolCallId}`, input: structuredClone(shown) },
      {
        label,
        // A command's own relative paths cannot be rewritten.
        cwd: accessOf(toolName) === "shell" ? task.cwd : setup.cwd,
        signal: AbortSignal.any([signal, controls.signal]),
        onWait: () => report({ type: "wait", reason: `Waiting for you to allow its call of ${oneLine(toolName, 40)}` }),
      },
    );
    report({ type: "wait", reason: undefined });
    return ruling.block ? ruling : { input: await asChildNeedsIt(call, shown, ruling.input, task, setup.cwd) };
  };
  return {
    whatHasChanged: task.whatHasChanged ?? (async () => "nothing"),
    hasGuards: () => host.guards().length > 0 || (isCalledByModel && setup.isWritingWithheld()),
    judge,
  };
}

async function asParentSeesIt(
  { toolName, input }: GuardedCall,
  task: ChildTask,
  home: string,
): Promise<GuardedCall["input"]> {
  const { worktree, cwd } = task;
  const toUsersTree = (text: string): string =>
    worktree ? replaceFolder(text, [worktree.path, worktree.repository]) : text;
  const access = accessOf(toolName);
  if (access === "shell") return { ...input, command: toUsersTree(String(input.command)) };
  const typed = String(input.path ?? ".");
  if (!access || (!worktree && cwd === home)) return input;
  const path = toUsersTree(await toolPath(toolName, typed, worktree ? locate(worktree, cwd) : cwd));
  const isInProject = !isAbsolute(typed) && isWithin(path, realPath(home));
  return { ...input, path: isInProject ? relative(realPath(home), path) || "." : path };
}

/** What a guard has changed holds, at the matching place in the child's tree. The rest is as the child gave it. */
async function asChildNeedsIt(
  { toolName, input }: GuardedCall,
  shown: GuardedCall["input"],
  ruled: GuardedCall["input"],
  { worktree, cwd }: ChildTask,
  home: string,
): Promise<GuardedCall["input"]> {
  const access = accessOf(toolName);
  const key = access === "shell" ? "command" : "path";
  if (!access || (!worktree && cwd === home)) return ruled;
  if (ruled[key] === shown[key]) return { ...ruled, [key]: input[key] };
  const changed = String(ruled[key] ?? ".");
  if (key === "command")
    return { ...ruled, command: worktree ? replaceFolder(changed, [worktree.repository, worktree.path]) : changed };
  const path = await toolPath(toolName, changed, realPath(home));
  const isCopied = worktree && isWithin(path, worktree.repository);
  return { ...ruled, path: isCopied ? join(worktree.path, relative(worktree.repository, path)) : path };
}
