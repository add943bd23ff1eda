/** The last stage of a run that the user has taken over: the same child, as an interactive Pi in a terminal of its own. */
import { contentText } from "@earendil-works/pi-ai";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { RunError } from "../core/errors.ts";
import { canWrite } from "../core/tools.ts";
import { addUsage, NO_USAGE } from "../core/usage.ts";
import { removeStandIns } from "../isolation/stand-ins.ts";
import { modelName } from "../models/resolve.ts";
import { type Attempt, NO_ATTEMPT } from "../process/verdict.ts";
import { withoutThinking } from "../text/thinking.ts";
import { failedAttempt } from "./attempts.ts";
import type { Terminal } from "./call.ts";
import { configureChild, planChild } from "./plan.ts";
import type { ChildTask, Scope } from "./scope.ts";
import { servicesFor } from "./services.ts";

/** It takes no slot, since the user may leave it open for hours. */
export async function handOver(task: ChildTask, scope: Scope, terminal: Terminal): Promise<Attempt> {
  const { setup, host, controls, report } = scope;
  const { role, model, conversation = "" } = task;
  const plan = await planChild(task, setup, host, true);
  const known = SessionManager.open(conversation).getEntries().length;
  report({ type: "wait", reason: "with you, in its pane" });
  await terminal(plan, await configureChild({ ...task, text: "" }, scope), servicesFor(task, scope), controls.signal);
  report({ type: "wait", reason: undefined });
  if (role.sandbox) await removeStandIns(plan.cwd);

  const replies = SessionManager.open(conversation)
    .getEntries()
    .slice(known)
    .flatMap((entry) => (entry.type === "message" && entry.message.role === "assistant" ? entry.message : []));
  const usage = replies.reduce((sum, reply) => addUsage(sum, reply.usage), NO_USAGE);
  report({ type: "child_end", spending: { role: role.name, model: modelName(model), usage } });
  const last = replies.at(-1);
  const text = last?.stopReason === "stop" ? withoutThinking(contentText(last.content)) : "";
  const ending = text
    ? { ...NO_ATTEMPT, text, notes: ["[This is its last reply to the user. No check has run on it.]"] }
    : failedAttempt(new RunError("ABORTED", "the user left it without a new answer."));
  return { ...ending, turns: replies.length, ranCommands: canWrite(role.tools) };
}
