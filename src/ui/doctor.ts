/** `/subagents doctor`: whether each role can run. Without `--try`, it sends no prompt and loads no model. */
import { randomInt } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { messageOf } from "../core/errors.ts";
import { agentPath } from "../core/paths.ts";
import type { Agent, Role } from "../core/role.ts";
import { examineModel, whyUnfit } from "../models/examine.ts";
import { candidates, modelName, resolveModel } from "../models/resolve.ts";
import { summarizeDiagnostics } from "../roles/diagnostics.ts";
import { listRoles } from "../roles/find.ts";
import { readOptions } from "../run/options.ts";
import type { Runs } from "../run/runs.ts";
import type { Host, Setup } from "../run/scope.ts";
import { firstPromptTokens } from "../run/stages/fit.ts";
import { oneLine } from "../text/printable.ts";
import { count, joined, modelLabel } from "./format.ts";

/** A problem keeps something from working, and a warning only makes it slow or limited. */
type Finding = { kind: "ok" | "warning" | "problem"; text: string };

const MARKS = { ok: "✓", warning: "!", problem: "✗" };
const TRY_SECONDS = 600;

export async function examineSetup(
  setup: Setup,
  host: Host,
  tryWith?: Runs,
): Promise<{ report: string; isSound: boolean }> {
  const roles = listRoles(setup.catalog, "user");
  const usable = new Map<string, boolean>();
  const bySeverity = Object.groupBy(setup.catalog.diagnostics, ({ severity }) => severity);
  const findings: Finding[] = [
    ...setup.settings.problems.map((text): Finding => ({ kind: "problem", text })),
    ...summarizeDiagnostics(bySeverity.error ?? []).map((text): Finding => ({ kind: "problem", text })),
    ...summarizeDiagnostics(bySeverity.warning ?? []).map((text): Finding => ({ kind: "warning", text })),
  ];
  // Roles with the same findings share their lines.
  const examined = await Promise.all(
    roles.flatMap((role) => (role.steps ? [] : examineRole(role, setup, host, usable))),
  );
  for (const same of Map.groupBy(examined, (one) => JSON.stringify(one.findings)).values()) {
    const names = oneLine(same.map(({ name }) => name).join(", "), 200);
    findings.push(...(same[0]?.findings ?? []).map(({ kind, text }) => ({ kind, text: `${names}: ${text}` })));
  }
  findings.push(...(await examinePrograms(roles)));
  for (const [model, needsTools] of tryWith ? usable : []) {
    if (tryWith) findings.push(await tryModel(model, needsTools, tryWith, setup));
  }

  const problems = findings.filter(({ kind }) => kind === "problem").length;
  const verdict = problems === 0 ? "No problem found." : `${problems} problem${problems > 1 ? "s" : ""} found.`;
  return {
    report: [...findings.map(({ kind, text }) => `${MARKS[kind]} ${text}`), verdict].join("\n"),
    isSound: problems === 0,
  };
}

/** Adds each model that can be tried to `usable`, with whether some role needs it to call tools. */
async function examineRole(
  role: Agent,
  setup: Setup,
  host: Host,
  usable: Map<string, boolean>,
): Promise<{ name: string; findings: Finding[] }> {
  const findings: Finding[] = [];
  for (const name of candidates(role, setup.settings)) {
    const tokens = firstPromptTokens(role, "");
    try {
      const { model } = await resolveModel(name, role, setup.settings, host);
      const examination = await examineModel(model, host, tokens);
      const unfit = whyUnfit(examination, role.tools, tokens);
      if (unfit) throw new Error(unfit);
      const { server, contextWindow, canCallTools, evictsParent, warnings } = examination;
      const label = modelLabel(modelName(model));
      const tools = canCallTools === undefined ? "tools not reported" : canCallTools ? "calls tools" : "no tools";
      const facts = joined(
        `${label} on ${server.name}`,
        `${count(contextWindow)} context`,
        tools,
        !evictsParent && "keeps the parent loaded",
      );
      findings.push({ kind: "ok", text: facts }, ...warnings.map((text): Finding => ({ kind: "warning", text })));
      usable.set(modelName(model), usable.get(modelName(model)) || role.tools.length > 0);
    } catch (error) {
      findings.push({ kind: "problem", text: `${name}: ${messageOf(error)}` });
    }
  }
  return { name: role.name, findings };
}

async function examinePrograms(roles: Role[]): Promise<Finding[]> {
  const uses = (...tools: string[]): boolean => roles.some((role) => role.tools?.some((tool) => tools.includes(tool)));
  const hasSandbox = roles.some(({ sandbox }) => sandbox);
  const checks = [
    {
      command: "rg --version",
      isNeeded: hasSandbox || uses("grep", "code_search"),
      fix: "Searching needs it. Install ripgrep",
    },
    { command: "fd --version", isNeeded: uses("find"), fix: "The find tool needs it. Install fd" },
    {
      command: "git --version",
      isNeeded: uses("git_diff") || roles.some(({ worktree }) => worktree),
      fix: "Worktrees and git_diff need it. Install git",
    },
    { command: "socat -V", isNeeded: hasSandbox, fix: "A sandbox needs it. Install socat" },
    {
      command: "bwrap --unshare-net --ro-bind / / true",
      isNeeded: hasSandbox,
      fix: "A sandbox needs it. Install bubblewrap, and allow unprivileged user namespaces",
    },
  ].slice(0, process.platform === "linux" ? undefined : 3);

  // Pi keeps the programs that it has downloaded in its own folder, and also takes Debian's name for fd.
  const env = { PATH: [agentPath("bin"), process.env.PATH].join(delimiter) };
  const works = async (program: string, args: string[]): Promise<boolean> =>
    !(await execa(program, args, { env, reject: false, stdin: "ignore" })).failed;
  const found: string[] = [];
  const findings: Finding[] = [];
  for (const { command, isNeeded, fix } of checks) {
    const [program = "", ...args] = command.split(" ");
    if ((await works(program, args)) || (program === "fd" && (await works("fdfind", args)))) found.push(program);
    else
      findings.push({
        kind: isNeeded ? "problem" : "warning",
        text: `${program} is missing or does not work. ${fix}.`,
      });
  }
  return [{ kind: "ok", text: `Programs: ${found.join(", ") || "none"}` }, ...findings];
}

/** Asks the model for a number that it can learn only by calling a tool. */
async function tryModel(model: string, needsTools: boolean, runs: Runs, setup: Setup): Promise<Finding> {
  const cwd = mkdtempSync(join(tmpdir(), "pi-subagent-"));
  const port = String(randomInt(10_000, 60_000));
  writeFileSync(join(cwd, "config.txt"), `port = ${port}\n`);
  const prompt = "Call read with the path that the task gives. Then answer in one sentence.";
  const inline = {
    prompt,
    model,
    tools: "read",
    thinking: "off",
    maxTurns: 4,
    timeout: TRY_SECONDS,
    contextFiles: false,
  };
  const run = runs.start(
    {
      agent: "doctor",
      inline,
      task: 'Read the file at path "./config.txt". What is the port?',
      options: readOptions({ cwd }),
      origin: "api",
      isLast: true,
    },
    setup,
  );
  const { text, error } = await run.outcome;
  rmSync(cwd, { recursive: true, force: true });

  const { speed, startedAt, endedAt = startedAt } = run.view;
  const pace = joined(
    `${((endedAt - startedAt) / 1000).toFixed(1)} s`,
    speed && `${Math.round(speed)} tokens a second`,
  );
  const label = modelLabel(model);
  if (!error && text.includes(port)) return { kind: "ok", text: `${label} called a tool and answered right: ${pace}` };
  const cause = error
    ? `[${error.code}] ${error.message}`
    : `it answered "${oneLine(text, 100)}". Use a model and chat template that can call tools.`;
  return {
    kind: needsTools ? "problem" : "warning",
    text: `${label} failed a task that needs a tool (${pace}): ${cause}`,
  };
}
