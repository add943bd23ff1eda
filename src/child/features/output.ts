/** `output:`. The answer is JSON that fits the role's schema, after one correction at the most. */
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { lazy } from "../../core/concurrency.ts";
import { isRecord } from "../../core/schema.ts";
import { oneLine } from "../../text/printable.ts";
import { httpStatusIn, isBusy } from "../../text/server-errors.ts";
import { type AnswerCheck, type Child, remind } from "../child.ts";
import { canHoldToSchema, heldToSchema } from "../schema-request.ts";

const schemas = lazy(() => import("../../core/output-schema.ts"));
const CORRECTION = "Your answer does not fit the schema:";
const NO_ANSWER_KEY = "no_answer";
const OR_DECLINE = `If you have no such answer, do not make one up: reply {"${NO_ANSWER_KEY}": "<why>"}.`;
const ANSWER_NOW = `Answer with the JSON alone. ${OR_DECLINE}`;
/** The correction of an answer in words. It is not held to the schema, which would leave the model no way to stand by them. */
const IN_WORDS = "Your answer is not JSON.";

export function describeOutput(schema: unknown): string {
  return `Your final answer is JSON alone, with no other text. It must fit this schema:\n${JSON.stringify(schema)}\n${OR_DECLINE}`;
}

/** A server that holds a reply to the schema alone would force the model to invent an answer. */
function orDeclining(output: unknown): Record<string, unknown> {
  const { $schema: _dialect, $id: _id, ...schema } = Object(output);
  const properties = { [NO_ANSWER_KEY]: { type: "string" } };
  const declining = { type: "object", properties, required: [NO_ANSWER_KEY], additionalProperties: false };
  const moved = JSON.parse(JSON.stringify(schema).replaceAll('"$ref":"#', '"$ref":"#/$defs/answer'));
  const hasReferences = JSON.stringify(schema).includes('"$ref":"#');
  return hasReferences
    ? { anyOf: [{ $ref: "#/$defs/answer" }, declining], $defs: { answer: moved } }
    : { anyOf: [schema, declining] };
}

function reasonForDeclining(answer: string): string | undefined {
  try {
    const { [NO_ANSWER_KEY]: reason, ...rest } = JSON.parse(answer);
    return reason === undefined || Object.keys(rest).length > 0 ? undefined : String(reason);
  } catch {
    return undefined;
  }
}

export async function fitsOutput(answer: string, output: unknown): Promise<boolean> {
  return isRecord(output) && !(await schemas()).compileOutput(output)(withoutFence(answer));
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
    const reminder = last?.role === "custom" ? contentText(last.content) : "";
    isLastTurn = reminder.startsWith(CORRECTION) || (tools.length === 0 && !reminder.startsWith(IN_WORDS));
  });
  pi.on("before_provider_request", ({ payload }, { model }) => {
    if (hold !== "never") hold = isLastTurn && !child.isFillingInForm && canHoldToSchema(model?.api) ? "on" : "off";
    return hold === "on" ? heldToSchema(payload, model?.api, orDeclining(output)) : undefined;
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
  const reason = output && reasonForDeclining(answer);
  if (typeof reason === "string")
    return { error: { code: "BAD_OUTPUT", message: `it has no answer that fits \`output\`: ${oneLine(reason, 600)}` } };
  const fault = isRecord(output) && (await schemas()).compileOutput(output)(answer);
  if (!fault) return undefined;
  const isInWords = !/[{[]\s*["'{[\]}\d]/.test(answer);
  const fix = "Simplify the schema, or use a stronger model.";
  return {
    reminder: isInWords ? `${IN_WORDS} ${ANSWER_NOW}` : `${CORRECTION} ${fault}. ${ANSWER_NOW}`,
    keepsEarlierText: isInWords,
    error: {
      code: "BAD_OUTPUT",
      message: `its answer does not fit \`output\`, even after a correction: ${fault}. ${fix}`,
    },
  };
};
