/** The subagent_runs tool, which the parent has only while some role runs in the background. */
import { StringEnum } from "@earendil-works/pi-ai";
import { defineTool, type ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { Failure, faultOf, formatFault } from "../errors.ts";
import type { Outbox } from "../run/outbox.ts";
import type { Parent } from "../run/parent.ts";
import type { RunView } from "../run/run.ts";
import { isSound } from "../run/task.ts";
import { fold } from "../text/names.ts";
import { asContent, callsInTurn } from "./turn.ts";

const TOOL = "subagent_runs";
const WAIT_MS = 120_000;
const MAX_LISTED = 20;

export function runsTool(parent: Parent, outbox: Outbox, offered: boolean): ToolDefinition {
  const describe = (views: RunView[]): string[] =>
    views.slice(-MAX_LISTED).map(({ run, role, state }) => `${run} ${role}: ${state}`);

  /** A small model names a run by its role as often as by its id. */
  const choose = (name = ""): RunView[] => {
    const all = parent.runs.views.filter(({ run }) => outbox.ids.has(run));
    const named = all.filter(({ run, role }) => !name || [run, fold(role)].includes(fold(name)));
    if (!name || named.length > 0) return named;
    throw new Failure("BAD_CALL", `there is no such run. The runs are: ${describe(all).join("; ") || "none"}.`);
  };

  const act = async (action: string, name?: string, message = "", signal?: AbortSignal): Promise<string[]> => {
    const chosen = choose(name);
    const ids = chosen.map(({ run }) => run);
    const running = outbox.running.filter(({ id }) => ids.includes(id));
    if (chosen.length === 0) return ["There are no background runs."];
    if (action === "status") return describe(chosen);
    if (action === "wait") {
      const unfollow = running.map((run) => run.follow(signal));
      await parent.runs.waitFor(running, WAIT_MS);
      for (const end of unfollow) end();
      const answers = outbox.collect(ids, callsInTurn(parent)).map(({ content }) => content);
      const going = describe(running.map(({ view }) => view).filter(({ endedAt }) => !endedAt));
      const lines = [
        ...answers,
        ...going.map((line) => `Still running: ${line}. Its answer will arrive as a message.`),
      ];
      return lines.length > 0 ? lines : ["Nothing is running, and you have had the answer."];
    }

    const [run, ...others] = running;
    if (!run) throw new Failure("BAD_CALL", "the run has ended. Call subagent for a new one.");
    if (others.length > 0)
      throw new Failure("BAD_CALL", `give \`run\`: one of ${running.map(({ id }) => id).join(", ")}.`);
    if (action === "stop") {
      run.stop("the parent stopped it.");
      await run.outcome;
      return outbox.collect([run.id], callsInTurn(parent)).map(({ content }) => content);
    }
    if (!isSound(message)) throw new Failure("BAD_CALL", "`send` needs a `message` of at most 1 MB.");
    return [run.send(message) ? "Sent. It gets the message before its next turn." : "The run is ending."];
  };

  return defineTool({
    name: TOOL,
    label: "Subagent runs",
    description: "Check, wait for, message or stop a background run.",
    parameters: Type.Object({
      action: StringEnum(["status", "wait", "send", "stop"]),
      run: Type.Optional(Type.String()),
      message: Type.Optional(Type.String()),
    }),
    exposure: offered ? "direct" : "hidden",
    async execute(_id, { action, run, message }, signal) {
      try {
        return { content: asContent((await act(String(action), run, message, signal)).join("\n")), details: undefined };
      } catch (thrown) {
        const error = faultOf(thrown);
        return { content: asContent(formatFault(error, TOOL)), details: { error }, isError: true };
      }
    },
  });
}
