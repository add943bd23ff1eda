/** Decides whether the parent's replaced tools can serve a child. If one cannot, the call fails: Pi's own never stands in. */
import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { RunError } from "../core/errors.ts";
import { isWithin, realPath, worktreeHomes } from "../core/paths.ts";
import type { ReplacedTool } from "../core/protocol.ts";
import { accessOf } from "../core/tools.ts";
import { runInTool } from "../isolation/tool-shell.ts";
import { oneLine } from "../text/printable.ts";
import type { ChildTask, Scope } from "./scope.ts";
import { servicesFor, type Workplace } from "./services.ts";

export async function replacedToolsFor(task: ChildTask, scope: Scope): Promise<ReplacedTool[]> {
  const { role, worktree, cwd } = task;
  const { host, setup } = scope;
  const needed = [...role.tools, ...(role.check ? ["bash"] : [])];
  const replaced = proxiedTools(task, scope);
  for (const { name, source, parameters } of replaced.filter((tool) => needed.includes(tool.name))) {
    const refusal = (why: string): RunError =>
      new RunError("ISOLATION_FAILED", `${source} has replaced \`${name}\`, and ${why}`);
    if (!host.canExecute(name))
      throw refusal("that tool is not active in the parent. Activate it, or take it from the role.");
    if (!worktree && cwd === setup.cwd) continue;

    const fix = worktree
      ? `Run the role without \`worktree\`, let that extension reach ${worktreeHomes()[0]}, or list it in the role's \`extensions\`.`
      : "Run the role in the parent's directory.";
    const key = accessOf(name) === "shell" ? "command" : "path";
    if (name === "powershell" || !(key in Object((parameters as { properties?: object }).properties)))
      throw refusal(`that tool cannot be sent to another folder. ${fix}`);
    if (name !== "bash" || !worktree) continue;
    const { execute } = servicesFor(task, scope);
    const { content, isError } = await execute({
      toolName: name,
      toolCallId: "probe",
      input: { command: "test -w ." },
    });
    const said = content.map((block) => ("text" in block ? block.text : "")).join(" ");
    if (isError) throw refusal(`that tool cannot write in the worktree: ${oneLine(said, 200)}. ${fix}`);
  }
  return replaced;
}

/** In a worktree, an extension that the role lists is loaded in the child, where it takes the worktree for the project. */
export function proxiedTools({ role, worktree }: Workplace, { host, setup }: Scope): ReplacedTool[] {
  const listed = worktree ? [...setup.settings.extensions, ...(role.extensions ?? [])].filter(isAbsolute) : [];
  const isListed = (source: string): boolean =>
    isAbsolute(source) && listed.some((path) => isWithin(realPath(source), realPath(path)));
  return host.replacedTools().filter(({ source }) => !isListed(source));
}

/** The extension whose `bash` works on other files than this machine's, as over ssh, if there is one. */
export async function remoteShellOf(task: Workplace, scope: Scope): Promise<string | undefined> {
  const bash = proxiedTools(task, scope).find(({ name }) => name === "bash");
  if (!bash) return undefined;
  const { output } = await runInTool(servicesFor(task, scope).execute, { command: "ls -di ." });
  return Number.parseInt(output, 10) === statSync(task.cwd).ino ? undefined : bash.source;
}
