/** The answer, or why there is none. Pure. JSON mode exits 0 whatever happened, so the last message decides. */

import type { Api, Model } from "@earendil-works/pi-ai";
import { unknownProvider } from "../child/protocol.ts";
import { Failure } from "../errors.ts";
import { isOurs, pullHint } from "../ollama/provider.ts";
import { defectOf, noAnswerMessage } from "../text/answer.ts";
import { oneLine, printable } from "../text/printable.ts";
import { withoutThinking } from "../text/thinking.ts";
import type { Attempt, Last } from "./events.ts";
import type { Exit } from "./spawn.ts";

export const NO_TOOLS = "the role has tools, and this model cannot call any. Give it another model, or `tools: []`.";
/** What llama.cpp says when its slots have used up the context that they share. */
export const SHARED_CONTEXT = /Context size has been exceeded/;

export interface Ending extends Exit {
  /** Why the parent stopped the child before it had settled. */
  stopped?: Failure;
  /** The parent cut its retries short. */
  gaveUp: boolean;
}

/** What the child ran on, and with. */
export interface Setup {
  model: Model<Api>;
  onOllama: boolean;
  tools: string[];
  /** The role's body and the task. */
  prompt: string;
}

export function verdict({ last, fault, settled }: Attempt, ending: Ending, setup: Setup): string | Failure {
  const { model, tools, prompt } = setup;
  if (ending.stopped) return ending.stopped;
  if (fault) return new Failure(fault.code, fault.message);
  if (!settled && !ending.gaveUp) return crash(ending, model);
  if (!last) return new Failure("NO_ANSWER", "it ended without a message of at most 32 MB. Run it again.");
  if (last.stopReason === "error" || last.stopReason === "aborted") return serverFailure(last, setup);
  if (last.stopReason === "length") {
    const fix = "Ask for less, lower `thinking`, or raise the model's `maxTokens` or context size.";
    return new Failure("ANSWER_CUT", `the answer hit the output limit. ${fix}`);
  }
  if (last.called) return new Failure("NO_ANSWER", "a tool ended the run before it answered. Check the role's tools.");
  const text = withoutThinking(last.text, prompt);
  const defect = defectOf(text, last.thought || last.text.trim() !== "", tools);
  return defect ? new Failure("NO_ANSWER", noAnswerMessage(defect)) : text;
}

function crash({ how, stderr }: Ending, model: Model<Api>): Failure {
  if (/Error: (Unknown provider|No models available)/.test(stderr) && !stderr.includes("Failed to load extension")) {
    return unknownProvider(model.provider);
  }
  if (/No API key found|Authentication failed for/.test(stderr)) {
    return new Failure("AUTH_FAILED", `the child has no credentials for it. Run /login ${model.provider}.`);
  }
  const end = printable(stderr).trim().slice(-1000).toWellFormed();
  const detail = end ? `Its stderr ends: ${end}` : "It printed nothing. Check its `extensions`, and free memory.";
  return new Failure("CHILD_CRASHED", `the child ${how} before it answered. ${detail}`);
}

const UNREACHABLE: [RegExp, string][] = [
  [/ECONNREFUSED|ConnectionRefused|Unable to connect/, "connection refused at"],
  [/ENOTFOUND|EAI_AGAIN/, "no such host as"],
  [/EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT|Connect Timeout/, "no route to"],
];

function statusOf(error: string): string | undefined {
  return /^(?:[\w -]+ \()?([45]\d\d)\b/.exec(error)?.[1];
}

function unreachable(error: string): string | undefined {
  // With a status, a gateway has answered, and the words are about what lies behind it.
  return statusOf(error) ? undefined : UNREACHABLE.find(([pattern]) => pattern.test(error))?.[1];
}

/** Pi would retry these for 14 seconds. */
export function isHopeless(error: string): boolean {
  return unreachable(error) !== undefined || SHARED_CONTEXT.test(error);
}

function serverFailure({ error, overflow }: Last, { model, onOllama }: Setup): Failure {
  const words = oneLine(error, 600).replace(/\.$/, "") || "the request failed";
  const status = statusOf(error);
  const cause = unreachable(error);
  if (cause) {
    const origin = URL.parse(model.baseUrl)?.origin ?? model.baseUrl;
    const fix =
      onOllama || /ollama/i.test(model.provider)
        ? "Start it with `ollama serve`."
        : "Start the server, or correct its `baseUrl`.";
    return new Failure("SERVER_UNREACHABLE", `${cause} ${origin}. ${fix}`);
  }
  if (SHARED_CONTEXT.test(error)) {
    const fix = `Set \`servers.${model.provider}.slots\` to 1, or start llama-server with a larger \`-c\`.`;
    return new Failure("CONTEXT_OVERFLOW", `the context that the server's slots share ran out. ${fix}`);
  }
  if (/does not support tools/.test(error)) return new Failure("ROLE_INVALID", NO_TOOLS);
  if (overflow) {
    const fix = `Narrow the task, or ${isOurs(model) ? "raise `ollama.contextWindow`" : "give the model a larger context"}.`;
    return new Failure("CONTEXT_OVERFLOW", `the work outgrew the model's context: ${words}. ${fix}`);
  }
  if (status === "401" || status === "403" || /(invalid|incorrect|no) api.?key|unauthori[sz]ed/i.test(error)) {
    return new Failure(
      "AUTH_FAILED",
      `the credentials were refused: ${words}. Check the key, or run /login ${model.provider}.`,
    );
  }
  if (/model\b.{0,200}(not.found|does not exist)|unknown model/i.test(error)) {
    const fix = onOllama ? `. ${pullHint(model.id)}` : `: ${words}. Install it there, or correct its id.`;
    return new Failure("MODEL_NOT_FOUND", `the server doesn't have it${fix}`);
  }
  return new Failure("PROVIDER_ERROR", `the server said: ${words}. Check its log, then try again.`);
}
