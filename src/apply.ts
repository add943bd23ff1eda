/** The entry behind a reply's `Apply:` line. It lands one run's work while Pi loads it, and exits before Pi needs a model. */
import { writeSync } from "node:fs";
import { messageOf } from "./core/errors.ts";
import { applyWork } from "./isolation/landing/apply.ts";
import { RUN_TO_APPLY_ENV, SHELL_DIRECTORY_ENV } from "./isolation/landing/shell-command.ts";
import { withLandingTurn } from "./isolation/landing/turn.ts";
import { repositoryOfRun, waitingWorktree } from "./isolation/run-work.ts";
import { adoptMovedWork } from "./isolation/worktree/moved-project.ts";
import { printable } from "./text/printable.ts";

const [STDOUT, STDERR] = [1, 2];

export default async function applyAndExit(): Promise<never> {
  const run = process.env[RUN_TO_APPLY_ENV] ?? "";
  const say = (stream: number, text: string): number => writeSync(stream, `${printable(text)}\n`);
  try {
    await adoptMovedWork(process.env[SHELL_DIRECTORY_ENV] ?? process.cwd());
    const repository = repositoryOfRun(run);
    const { text, isClean } = await withLandingTurn(repository, (recovered) => {
      for (const line of recovered) say(STDOUT, line);
      return applyWork(waitingWorktree(run, repository));
    });
    say(STDOUT, text);
    return process.exit(isClean ? 0 : 1);
  } catch (error) {
    say(STDERR, messageOf(error));
    return process.exit(1);
  }
}
