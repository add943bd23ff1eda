/**
 * What a child can ask of its parent: to judge a call, to run a replaced tool, or to filter a result. The parent's handlers
 * are written for its own directory and the user's own files, so they see each path as the parent would give it.
 */
import { existsSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { isWithin, realPath } from "../core/paths.ts";
import type { GuardedCall } from "../core/protocol.ts";
import { accessOf } from "../core/tools.ts";
import { toolPath } from "../host/tool-path.ts";
import { locate } from "../isolation/worktree/create.ts";
import type { Services } from "../process/supervise.ts";
import { replaceFolder } from "../text/file-names.ts";
import { oneLine } from "../text/printable.ts";
import { redirectCall } from "./redirect-call.ts";
import type { Asker, Scope, Task } from "./scope.ts";

/** Where a role works, before its model is chosen. */
export type Workplace = Pick<Task, "role" | "cwd" | "worktree" | "whatHasChanged">;

export function servicesFor(task: Workplace, scope: Scope): Services {
  const { host, setup, runId, controls, report, isCalledByModel } = scope;
  const place = [task.worktree && "a worktree", relative(setup.cwd, task.cwd)].filter(Boolean).join(", ");
  const label = oneLine(`${task.role.name} (run ${runId}${place && `, in ${place}`})`, 200);
  const replacedAtStart = host.replacedTools().map(({ name }) => name);
  /** The arguments of each running call, as the handlers have left them. */
  const judged = new Map<string, GuardedCall["input"]>();

  const inParent = ({ toolName, toolCallId }: GuardedCall, input: GuardedCall["input"]): GuardedCall => ({
    toolName,
    toolCallId: `${runId}-${toolCallId}`,
    input,
  });
  const askerOf = ({ toolName }: GuardedCall, signal = controls.signal): Asker => ({
    label,
    // A command's own relative paths cannot be rewritten.
    cwd: accessOf(toolName) === "shell" ? task.cwd : setup.cwd,
    signal: AbortSignal.any([signal, controls.signal]),
    onWait: () => report({ type: "wait", reason: `Waiting for you to allow its call of ${oneLine(toolName, 40)}` }),
  });

  return {
    whatHasChanged: task.whatHasChanged ?? (async () => "nothing"),
    hasGuards: () =>
      host.guards().length + host.replacedTools().length > 0 || (isCalledByModel && setup.isWritingWithheld()),

    async judge(call, signal) {
      const { toolName } = call;
      await host.reloaded();
      if (isCalledByModel && accessOf(toolName) === "write" && setup.isWritingWithheld()) {
        return { block: true, reason: "The user has switched off changes to files for now. Say what is left to do." };
      }
      if (!replacedAtStart.includes(toolName) && host.replacedTools().some(({ name }) => name === toolName)) {
        return { block: true, reason: `The user has replaced ${toolName} since you started. Say what is left to do.` };
      }
      const shown = await asParentSeesIt(call, task, setup.cwd);
      const ruling = await host.judge(inParent(call, structuredClone(shown)), askerOf(call, signal));
      report({ type: "wait", reason: undefined });
      if (ruling.block) return ruling;
      judged.set(call.toolCallId, ruling.input);
      return { input: await asChildNeedsIt(call, shown, ruling.input, task, setup.cwd) };
    },

    async execute(call, signal, onUpdate) {
      await host.reloaded();
      const { input, cwd, written } = await redirectCall(call, task, setup.cwd);
      const outcome = await host.execute(inParent(call, input), { ...askerOf(call, signal), cwd }, onUpdate);
      if (outcome.isError || !written || existsSync(written)) return outcome;
      throw new Error(`The parent's ${call.toolName} does not reach the worktree, so ${written} was not written.`);
    },

    async filter(result, signal) {
      await host.reloaded();
      const input = judged.get(result.toolCallId) ?? (await asParentSeesIt(result, task, setup.cwd));
      judged.delete(result.toolCallId);
      return host.filter({ ...result, ...inParent(result, input) }, askerOf(result, signal));
    },
  };
}

async function asParentSeesIt(
  { toolName, input }: GuardedCall,
  task: Workplace,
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
  { worktree, cwd }: Workplace,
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
