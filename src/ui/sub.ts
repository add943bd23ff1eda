/** `/sub`: the user runs a role, or continues a run, with no turn of the parent. */
import type { ImageContent } from "@earendil-works/pi-ai";
import { mutex } from "../core/concurrency.ts";
import { isDisposed } from "../host/disposal.ts";
import { fail, show, warn } from "../host/output.ts";
import { saveSessionNow } from "../host/session-file.ts";
import { findEntry, listRoles } from "../roles/find.ts";
import type { Call, Terminal } from "../run/call.ts";
import { readOptions } from "../run/options.ts";
import { fittedReply, replyCap } from "../run/reply.ts";
import type { Outcome, Run } from "../run/run.ts";
import { RUN_ID } from "../store/runs.ts";
import { listOf, oneLine, printable } from "../text/printable.ts";
import { answerMessage } from "../tool/outbox.ts";
import { attachmentsOf } from "./attachments.ts";
import type { CommandContext } from "./context.ts";
import { parseSubLine } from "./sub-line.ts";

/** What came with the command on Pi's command line: piped text, and `@file` arguments. */
export interface Input {
  text: string;
  images?: ImageContent[];
}

export async function sub(args: string, context: CommandContext, input: Input = { text: "" }): Promise<void> {
  const { ctx, runs, setups } = context;
  const { catalog, cwd } = setups.load();
  const { flags, target, task: typed, unfinished } = parseSubLine(args);
  if (unfinished) throw new Error(`--${unfinished} needs a value.`);
  const isRun = RUN_ID.test(target) && !findEntry(catalog, target);
  const options = readOptions(isRun ? { ...flags, resume: target } : flags);
  if (!(target || options.resume) || !(typed || input.text)) {
    const names = listRoles(catalog, "user").map(({ name }) => name);
    throw new Error(`Use /sub <role> <task>. The roles are: ${oneLine(names.join(", "), 1000) || "none"}.`);
  }

  const { texts, images, missing } = await attachmentsOf(typed, cwd);
  if (missing.length > 0) warn(ctx, `Not attached, since there is no such file: ${listOf(missing)}`);
  const task = [typed, ...texts, input.text].filter(Boolean).join("\n\n");
  const going = runs.running.find(({ id }) => id === options.resume);
  const isPlainMessage = Object.keys(flags).every((name) => name === "resume") && images.length === 0;
  if (isPlainMessage && going?.send(task, "user")) return show(ctx, "Sent: it gets this before its next turn.");

  const call = { agent: isRun ? "" : target, task, images: [...images, ...(input.images ?? [])], options };
  const run = startForUser({ ...call, title: typed || task }, context);
  if (ctx.hasUI) return;
  const outcome = await run.outcome;
  if (isDisposed(ctx)) return;
  // A program reads the JSON from stdout, so the notes go to stderr.
  if (outcome.isJson && !outcome.error) {
    for (const note of outcome.notes) warn(ctx, note);
    await show(ctx, outcome.text);
  } else await (outcome.error ? fail : show)(ctx, fittedReply(outcome, Number.POSITIVE_INFINITY));
}

export function followUp(run: string, task: string, context: CommandContext, takeOver?: Terminal): Run {
  context.setups.load();
  return startForUser({ agent: "", task, options: readOptions({ resume: run }), takeOver }, context);
}

export function startForUser(call: Omit<Call, "origin">, { ctx, runs, setups }: CommandContext): Run {
  return runs.start({ ...call, origin: "user", isLast: !ctx.hasUI }, setups.current);
}

/** The answer to a run of the user's enters the conversation, and starts no turn. */
export async function deliverToUser(run: Run, context: CommandContext): Promise<void> {
  const { pi, ctx, runs, setups } = context;
  const { call } = run;
  if (call.origin !== "user") return;
  const outcome = await run.outcome;
  if (isDisposed(ctx) || !runs.has(run)) return;
  const task = oneLine((call.title ?? call.task).slice(0, 1000), 200);
  const earlier = call.options?.resume;
  const what = call.takeOver ? `took over ${run.role}` : `asked ${run.role}`;
  const heading = `[The user ${what}${earlier ? `, after run ${oneLine(earlier, 64)}` : ""}: ${task}]`;
  const cap = replyCap(setups.current.settings, ctx.getContextUsage(), 1);
  pi.sendMessage(answerMessage(heading, { ...outcome, task }, cap), { triggerTurn: false });
  saveSessionNow(ctx);
  if (outcome.error?.code === "QUESTION" && ctx.hasUI) await putToUser(outcome, context);
}

/** A dialog would take the place of the panel, which shows the question itself. */
function putToUser({ run, role, error }: Outcome, context: CommandContext): Promise<void> {
  const { ctx, host } = context;
  return mutex(`dialog ${host.session.getSessionId()}`, async () => {
    if (isDisposed(ctx) || context.panel.closePanel) return;
    const answer = await ctx.ui.input(printable(`${role} asks: ${error?.message}`));
    if (answer?.trim() && !isDisposed(ctx)) followUp(run, answer, context);
  });
}
