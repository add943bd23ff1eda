/** The shell command in a reply's `Apply:` line. It lands work just as `/subagents apply` does. */

import { writePrivate } from "../../../kernel/files.ts";
import { piCommand } from "../../../kernel/host/cli.ts";
import { agentPath, packagePath, statePath } from "../../../kernel/paths.ts";
import { shellQuoted } from "../../../kernel/text/printable.ts";

export const RUN_TO_APPLY_ENV = "PI_SUBAGENT_APPLY";
export const SHELL_DIRECTORY_ENV = "PI_SUBAGENT_APPLY_FROM";

/** A script keeps the line short for a model to copy. It starts this same Pi, since only Pi can load this package. */
export function applyCommand(id: string): string {
  const pi = [
    ...piCommand(),
    ...["--agent-dir", agentPath(), "--offline", "--no-session", "--no-approve", "--no-extensions"],
    ...["--extension", packagePath("src", "apply.ts"), "-p"],
  ];
  const script = `#!/bin/sh
# Lands a run's work, as /subagents apply does. pi-subagent writes this file.
[ $# -eq 1 ] || { echo "Give the id of one run, and nothing else." >&2; exit 2; }
export ${SHELL_DIRECTORY_ENV}="$PWD"
cd / && ${RUN_TO_APPLY_ENV}=$1 exec ${pi.map(shellQuoted).join(" ")} </dev/null
`;
  return `sh ${shellQuoted(writePrivate(statePath("apply"), script))} ${id}`;
}
