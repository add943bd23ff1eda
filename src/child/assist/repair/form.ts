/** A request for one edit, in a form that the server holds the model to, and the reading of its reply. */
import { NATIVE_OLLAMA } from "../../../core/native-ollama.ts";
import { isRecord } from "../../../core/schema.ts";
import { definitionsIn } from "../../../text/definitions.ts";
import type { Edit } from "../../../text/loose-edit.ts";
import { heldToSchema } from "../../schema-request.ts";
import { type Excerpt, showExcerpts } from "./excerpts.ts";

const NO_CHANGE = "(no change)";
const SYSTEM = "You are an expert programmer. You reply with JSON.";
const MAX_REPLY_TOKENS = 600;
const INSTRUCTIONS = {
  line: "Choose the one line that must change as oldText, and give the line or lines to put in its place as newText.",
  definition:
    "Choose the first line of the function that must change as oldText, and write that whole function again, as it should be, as newText.",
  lines:
    "Choose the first line that must change as oldText and the last as lastLine, and give the code to put in place of them all as newText.",
};

export interface Form {
  task: string;
  failure?: string;
  excerpts: Excerpt[];
  size: keyof typeof INSTRUCTIONS;
  temperature: number;
}

/** `edit` is absent if the model has chosen to change nothing. */
export interface Proposal {
  answer: string;
  edit?: Edit & { path: string };
}

/** The request that Pi was about to send, with the form in place of the conversation and the tools. */
export function asForm(payload: Record<string, unknown>, api: string | undefined, form: Form): Record<string, unknown> {
  const { task, failure, excerpts, size, temperature } = form;
  const text = { type: "string" };
  const labels = [...choicesIn(form).keys()];
  const properties = {
    oldText: { ...text, enum: [...labels, NO_CHANGE] },
    ...(size === "lines" && { lastLine: { ...text, enum: labels } }),
    newText: text,
    answer: text,
  };
  const schema = { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
  const ending = `${INSTRUCTIONS[size]} As answer, say in one short sentence what you changed. If no change is right, choose "${NO_CHANGE}", and answer the task.`;
  const question = [task, showExcerpts(excerpts), failure, ending].filter(Boolean).join("\n\n");
  const messages = [
    { role: "system", content: SYSTEM },
    { role: "user", content: question },
  ];
  const held = { ...heldToSchema(payload, api, schema), messages };
  if (api !== NATIVE_OLLAMA) return { ...held, temperature };
  const limit = payload.think ? {} : { num_predict: MAX_REPLY_TOKENS };
  return { ...held, options: { ...Object(payload.options), temperature, ...limit } };
}

/** Undefined if the reply is not in the form. */
export function readProposal(reply: string, form: Form): Proposal | undefined {
  const { oldText, lastLine, newText, answer } = parseObject(reply);
  if (typeof oldText !== "string" || typeof newText !== "string") return undefined;
  const said = typeof answer === "string" ? answer.trim() : "";
  if (oldText === NO_CHANGE) return { answer: said };
  const choices = choicesIn(form);
  const first = choices.get(oldText.trim());
  if (!first) return undefined;
  const last = choices.get(String(lastLine).trim());
  const end = last?.excerpt === first.excerpt ? Math.max(first.at, last.at) : first.end;
  return { answer: said, edit: editOf(first.excerpt, first.at, end + 1, newText.replace(/ {2}\(line \d+.*\)$/, "")) };
}

function parseObject(text: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}

/** Each line that can be chosen, by its text, with the last line that it stands for. A text that stands twice gets its number. */
export function choicesIn({ excerpts, size }: Form): Map<string, { excerpt: Excerpt; at: number; end: number }> {
  const choices: ReturnType<typeof choicesIn> = new Map();
  for (const excerpt of excerpts) {
    const definitions = size === "definition" ? definitionsIn(excerpt.lines) : undefined;
    for (let at = excerpt.from; at < excerpt.to; at++) {
      const text = excerpt.lines[at]?.trim();
      const end = definitions ? (definitions.find(({ start }) => start === at + 1)?.end ?? 0) - 1 : at;
      if (!text || end < at || end >= excerpt.to) continue;
      choices.set(choices.has(text) ? `${text}  (line ${at + 1} of ${excerpt.path})` : text, { excerpt, at, end });
    }
  }
  return choices;
}

/** Replaces these lines, at their own indentation, with as many lines around them as make the place unique. */
function editOf({ path, lines }: Excerpt, from: number, to: number, code: string): Proposal["edit"] {
  const indentOf = (line = ""): string => /^[ \t]*/.exec(line)?.[0] ?? "";
  const indent = indentOf(lines[from]);
  const [head = "", ...tail] = code.replace(/^\s*\n|\s+$/g, "").split("\n");
  // The model starts at the line's first word, and may give the later lines as they will stand in the file.
  const lacksDepth = /[:{]\s*$/.test(head) && indentOf(tail[0]) === indent;
  const isInPlace =
    indentOf(head) === "" && !lacksDepth && tail.filter((line) => line.trim()).every((line) => line.startsWith(indent));
  const moved = (line: string): string =>
    isInPlace || !line.trim() ? line : indent + line.slice(Math.min(indentOf(head).length, indentOf(line).length));
  const replacement = head ? [indent + head.trimStart(), ...tail.map(moved)] : [];

  const file = lines.join("\n");
  for (let margin = 0; ; margin++) {
    const [above, below] = [lines.slice(Math.max(0, from - margin), from), lines.slice(to, to + margin)];
    const oldText = [...above, ...lines.slice(from, to), ...below].join("\n");
    const isUnique = file.indexOf(oldText) === file.lastIndexOf(oldText);
    // A line that is deleted takes its line break with it.
    if (oldText === file || (isUnique && (margin > 0 || head)))
      return { path, oldText, newText: [...above, ...replacement, ...below].join("\n") };
  }
}
