/** `output:`. The answer is JSON that fits the role's schema, after one correction at the most. */
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { lazy } from "../../core/concurrency.ts";
import { isRecord } from "../../core/schema.ts";
import { httpStatusIn, isBusy } from "../../text/server-errors.ts";
import { type AnswerCheck, type Child, remind } from "../child.ts";
import { canHoldToSchema, heldToSchema } from "../schema-request.ts";

const schemas = lazy(() => import("../../core/output-schema.ts"));
const CORRECTION = "Your answer does not fit the schema:";
const ANSWER_NOW = "Answer with the JSON alone.";

export function describeOutput(schema: unknown): string {
  return `Your final answer is JSON alone, with no other text. It must fit this schema:\n${JSON.stringify(schema)}`;
}

/** A code fence around the whole answer is no part of the JSON. */
export function withoutFence(answer: string): string {
  return /^```\w*\s*\n(.*)\n\s*```$/s.exec(answer)?.[1]?.trim() ?? answer;
}

/** The server holds each turn that is known to be the last: that of a role without tools, and the correction. */
export function holdToOutput(pi: ExtensionAPI, child: Child): void {
  const { output, tools } = child.role;
  if (!output) return;
  let isLastTurn = false;
  let hold: "off" | "on" | "refused" | "never" = "off";

  pi.on("context", ({ messages }) => {
    const last = messages.at(-1);
    isLastTurn = tools.length === 0 || (last?.role === "custom" && contentText(last.content).startsWith(CORRECTION));
  });
  pi.on("before_provider_request", ({ payload }, { model }) => {
    if (hold !== "never") hold = isLastTurn && !child.isFillingInForm && canHoldToSchema(model?.api) ? "on" : "off";
    return hold === "on" ? heldToSchema(payload, model?.api, output) : undefined;
  });
  // A server that cannot hold a reply to this schema is asked again without it. Any other fault then shows again.
  pi.on("message_end", ({ message }) => {
    if (hold !== "on" || message.role !== "assistant" || message.stopReason !== "error") return undefined;
    const error = message.errorMessage ?? "";
    if (isBusy(error) || !/^(400|422|50[01])$/.test(httpStatusIn(error) ?? "")) return undefined;
    hold = "refused";
    return { message: { ...message, content: [], stopReason: "stop", errorMessage: undefined } };
  });
  pi.on("turn_end", (event) => {
    if (hold !== "refused") return undefined;
    hold = "never";
    return remind(event, ANSWER_NOW);
  });
}

export const checkOutput: AnswerCheck = async (answer, _facts, { role: { output } }) => {
  const fault = isRecord(output) && (await schemas()).compileOutput(output)(answer);
  if (!fault) return undefined;
  const fix = "Simplify the schema, or use a stronger model.";
  return {
    reminder: `${CORRECTION} ${fault}. ${ANSWER_NOW}`,
    error: {
      code: "BAD_OUTPUT",
      message: `its answer does not fit \`output\`, even after a correction: ${fault}. ${fix}`,
    },
  };
};
