/** A request for one edit, in a form that leaves the model little to get wrong, and the reading of its reply. */
import { NATIVE_OLLAMA } from "../../../core/native-ollama.ts";
import { isRecord } from "../../../core/schema.ts";
import { type Definition, definitionsIn } from "../../../text/definitions.ts";
import type { Edit } from "../../../text/loose-edit.ts";
import { heldToSchema, withoutTools } from "../../schema-request.ts";
import { type Excerpt, showExcerpts } from "./excerpts.ts";

const NO_CHANGE = "(no change)";
const SYSTEM = "You are an expert programmer.";
const MAX_REPLY_TOKENS = 600;
const OR_NOT = `If no change is right, give "${NO_CHANGE}" as oldText.`;
const INSTRUCTIONS = {
  line: `One line must change. Reply with JSON: {"oldText": "the faulty line", "newText": "the corrected line", "answer": "what you changed, in a few words"}. ${OR_NOT}`,
  lines: `Reply with JSON: {"oldText": "the first line to replace", "lastLine": "the last one", "newText": "the code in their place", "answer": "what you changed, in a few words"}. ${OR_NOT}`,
  // No schema holds this one: a small model writes far worse code inside a JSON string.
  definition:
    "Write the corrected function in one code block. Keep its comments, and add none. Write nothing before it.",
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
  const labels = [...choicesIn(excerpts).keys()];
  const properties = {
    oldText: { ...text, enum: [...labels, NO_CHANGE] },
    ...(size === "lines" && { lastLine: { ...text, enum: labels } }),
    newText: text,
    answer: text,
  };
  const schema = { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
  const question = [task, showExcerpts(excerpts), failure, INSTRUCTIONS[size]].filter(Boolean).join("\n\n");
  const messages = [
    { role: "system", content: SYSTEM },
    { role: "user", content: question },
  ];
  const isFree = size === "definition";
  const request = { ...(isFree ? withoutTools(payload) : heldToSchema(payload, api, schema)), messages };
  if (api !== NATIVE_OLLAMA) return { ...request, temperature };
  const limits = payload.think ? {} : { num_predict: MAX_REPLY_TOKENS, ...(isFree && { stop: ["\n```\n"] }) };
  return { ...request, options: { ...Object(payload.options), temperature, ...limits } };
}

/** Undefined if the reply is not in the form. */
export function readProposal(reply: string, form: Form): Proposal | undefined {
  if (form.size === "definition") return readDefinition(reply, form.excerpts);
  const { oldText, lastLine, newText, answer } = parseObject(reply);
  if (typeof oldText !== "string" || typeof newText !== "string") return undefined;
  const said = typeof answer === "string" ? answer.trim() : "";
  if (oldText === NO_CHANGE) return { answer: said };
  const choices = choicesIn(form.excerpts);
  const first = choices.get(oldText.trim());
  if (!first) return undefined;
  const last = choices.get(String(lastLine).trim());
  const end = last?.excerpt === first.excerpt ? Math.max(first.at, last.at) : first.at;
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

/** Each line that can be chosen, by its text. A text that stands twice gets its number. */
function choicesIn(excerpts: Excerpt[]): Map<string, { excerpt: Excerpt; at: number }> {
  const choices = new Map<string, { excerpt: Excerpt; at: number }>();
  for (const excerpt of excerpts) {
    for (let at = excerpt.from; at < excerpt.to; at++) {
      const text = excerpt.lines[at]?.trim();
      if (text) choices.set(choices.has(text) ? `${text}  (line ${at + 1} of ${excerpt.path})` : text, { excerpt, at });
    }
  }
  return choices;
}

/** The first definition in the reply's code block that was shown, and is now different. */
function readDefinition(reply: string, excerpts: Excerpt[]): Proposal | undefined {
  const code = /```.*\n([\s\S]*?)(?:\n\s*```|$)/.exec(reply)?.[1] ?? "";
  const lines = code.split("\n");
  const written = definitionsIn(lines);
  for (const { name, start, end } of written) {
    for (const excerpt of excerpts) {
      const all = definitionsIn(excerpt.lines);
      const old = all.find((one) => one.name === name && excerpt.from < one.start && one.end <= excerpt.to);
      // A class that is written with one method must not lose its others.
      const isLost = (one: Definition): boolean =>
        old !== undefined &&
        old.start < one.start &&
        one.end <= old.end &&
        !written.some(({ name }) => name === one.name);
      if (!old || all.some(isLost)) continue;
      const edit = editOf(excerpt, old.start - 1, old.end, lines.slice(start - 1, end).join("\n"));
      if (edit && edit.oldText !== edit.newText) return { answer: `\`\`\`\n${code}\n\`\`\``, edit };
    }
  }
  return undefined;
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
