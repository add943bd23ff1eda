/** The way of one call: role → model → plan → queue → child → verdict. The tool, /sub and the code API all start here. */

import { statSync } from "node:fs";
import { Failure } from "../errors.ts";
import { closeWorktree, createWorktree } from "../isolation/worktree.ts";
import { candidates, resolveModel } from "../models/resolve.ts";
import { userPath } from "../paths.ts";
import { findRole } from "../roles/find.ts";
import { inlineRole } from "../roles/inline.ts";
import type { Role } from "../roles/role.ts";
import { runChain } from "./chain.ts";
import { conversationFile, inConversation } from "./conversations.ts";
import { tryModels } from "./fallback.ts";
import type { Job } from "./job.ts";
import type { Parent } from "./parent.ts";
import { prepare } from "./prepare.ts";
import type { Call, Run } from "./run.ts";
import { bootChild } from "./spawn.ts";
import { checkTask } from "./task.ts";

/** Returns the answer, or throws a `Failure`. */
export async function perform(parent: Parent, call: Call, run: Run): Promise<string> {
  const { catalog, settings, around } = parent;
  const { agent, inline, task, origin, cwd = around.cwd } = call;
  checkTask(agent, task);
  const role = inline
    ? inlineRole(inline, catalog, around)
    : findRole(catalog, agent, origin === "user" ? "user" : "program");
  if (settings.blocker) throw new Failure("ROLE_INVALID", settings.blocker);
  return runRole({ parent, catalog, role, task, run, base: cwd, cwd });
}

async function runRole(given: Job): Promise<string> {
  const { parent, role, run } = given;
  run.signal.throwIfAborted();
  const job = { ...given, cwd: directoryOf(role, given.base) ?? given.cwd };
  if (role.worktree && !job.worktree) return inWorktree(job);
  if (role.steps) return runChain(job, role.steps, runRole);
  if (role.session !== "persistent") return tryModels(job);
  const conversation = conversationFile(parent.ctx, role.name, job.cwd);
  return inConversation(parent.ctx, conversation, run, () => tryModels({ ...job, conversation }));
}

async function inWorktree(job: Job): Promise<string> {
  job.run.update({ waiting: "making a worktree" });
  const worktree = await createWorktree(job.cwd).finally(() => job.run.update({ waiting: undefined }));
  try {
    return await runRole({ ...job, worktree });
  } finally {
    job.run.changes.push(...(await closeWorktree(worktree)));
  }
}

function directoryOf(role: Role, base: string): string | undefined {
  const path = role.cwd && userPath(role.cwd, base);
  if (!path || statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path || undefined;
  throw new Failure("ROLE_INVALID", `its \`cwd\`, ${path}, is not a directory. Create it, or correct the role.`);
}

/** Boots the child for a call that the parent is still writing, if `wanted` holds by the time that it is planned. */
export async function anticipate(parent: Parent, role: Role, callId: string, wanted: () => boolean): Promise<void> {
  // What these start from is not known until the call runs.
  if (role.steps || role.worktree || role.session === "persistent") return;
  const { settings, ctx } = parent;
  const [name = "inherit"] = candidates(role, settings);
  const choice = await resolveModel(name, role, settings, ctx);
  const plan = await prepare({ parent, role, cwd: directoryOf(role, ctx.cwd) ?? ctx.cwd, ...choice });
  if (wanted() && !settings.blocker) parent.standby.hold(callId, plan, bootChild);
}
