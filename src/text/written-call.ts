/** Spots a tool call that a model wrote as text, and tells it from an example within an answer. */
import { maskCode } from "./thinking.ts";

/** Each model family's markup, with the start of a call after it. */
const MARKUP = new RegExp(
  [
    /<(?:\w+:)?(?:tool_calls?|tool_use|tool_response|function_calls?|tools?|toolcall)>\s*(?:[{[<]|[\w.-]+(?:[(<{]|\s*\n)|$)/, // Qwen, GLM
    /<function[= ][\w"]|<invoke name=/, // Qwen3-Coder, Llama, MiniMax
    /<[｜|] ?DSML ?[｜|] ?(?:invoke name=|\w+>\s*<)|<｜tool▁calls?▁begin｜>/, // DeepSeek
    /<\|tool_calls?\w*\|?>\s*[^\s,.]|<\|python_tag\|>\S/, // Kimi, Granite, Gemma, LFM, Llama
    /\[TOOL_(?:CALLS|REQUEST)\]\s*(?:[{[]|\w+[[{])|functools\[\{/, // Mistral, LM Studio, Phi
    /<\|channel\|>commentary|(?:commentary )?to=functions\.\w/, // gpt-oss
    /Action: *[\w.-]+\s+Action Input:/, // ReAct
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);
/** The bare token of each markup, with nothing required around it. */
const MARKUP_TOKENS = [
  /<\/?(?:\w+:)?(?:tool_calls?|tool_use|tool_response|function_calls?|tools?|toolcall)>/i,
  /<function[= ]|<invoke\b/i,
  /[｜|] ?DSML|<｜tool▁/i,
  /<\|tool_call|<\|python_tag/i,
  /\[TOOL_(?:CALLS|REQUEST)|functools\[/i,
  /<\|channel\|>|to=functions\./i,
  /Action Input:/i,
];
const ARGUMENTS_KEY = /\b(arguments|args|parameters|params|input|action_input)["']?\s*:/;
const ANNOUNCES =
  /\b(let me|let['’]s|i['’]ll|i will|i need to|i['’]m going to|i am going to|i should|now i|calling)\b/i;
const ILLUSTRATES = /\b(example|format|syntax|like this|looks like|such as|e\.g\.)[^\n]*\s*$/i;
const QUOTES = /\b(contains?|says?|reads|shows?|quotes?|would|could|never|not|don['’]t|won['’]t)\b/i;
const BLOCK_QUOTE = /(^|\n)[ \t]*>[> \t]*$/;
const JSON_CALL =
  /\{\s*(?:"type":\s*"function",\s*)?["'](?:name|function|tool)["']:\s*["']([\w.-]+)["'],\s*["'](?:arguments|args|parameters)["']:(?!\s*\{\s*"type":\s*"object")/g;
/** Pi's tools, and the names that models make up for them. */
const TOOL_LIKE = /^(read|write|edit|grep|find|ls|bash|search|list|run|execute|shell)($|_)/i;
const FENCED_JSON = /```\w*\s+([{[][^`]*)```/g;
const BULLET = /(?<=^|\n)[ \t]*(?:[-*•]|\d+[.)])[ \t]*$/;

export interface WrittenCall {
  /** The text before the call. */
  lead: string;
  /** From the call to the end of the text. */
  source: string;
}

export function findWrittenCall(text: string, tools: string[]): WrittenCall | undefined {
  const splitAt = (index: number): WrittenCall => ({
    lead: text.slice(0, index).replace(BULLET, ""),
    source: text.slice(index),
  });
  const masked = maskCode(text);
  for (const { index } of masked.matchAll(MARKUP)) {
    const lead = masked.slice(Math.max(0, index - 300), index).replace(BULLET, "");
    const standsApart = /(^|[\n.:!>])[ \t]*$/.test(lead);
    if ((standsApart || ANNOUNCES.test(lead)) && !ILLUSTRATES.test(lead)) return splitAt(index);
  }
  // The other forms are ordinary code. They count where they stand alone, or follow an announcement.
  const snippet = [fencedCode(text), bareCode(text)].find(({ start, code, rest }) => {
    const lead = splitAt(start).lead.slice(-300);
    const meant = lead.trim() ? ANNOUNCES.test(lead) && !ILLUSTRATES.test(lead) : /^\s*(```|$)/.test(rest);
    return meant && (code.search(MARKUP) === 0 || isJsonCall(code, tools) || isCodeCall(code, tools));
  });
  return snippet && splitAt(snippet.start);
}

/** False for a call that is plain JSON or code. */
export function hasMarkup(source: string): boolean {
  return MARKUP_TOKENS.some((token) => token.test(source));
}

/**
 * Whether `shown` has the kind of markup in which these tools are called in `source`. It does not compare the calls
 * themselves, since line numbers, a diff or escapes can disguise one without end.
 */
export function isKindOfCallIn(shown: string, source: string, tools: string[]): boolean {
  const plain = shown
    .replace(/&lt;|\\u003c/gi, "<")
    .replace(/&gt;|\\u003e/gi, ">")
    .replace(/&quot;/g, '"')
    .replaceAll("\\", "");
  if (hasMarkup(source)) return MARKUP_TOKENS.some((token) => token.test(source) && token.test(plain));
  const name = `(?:${tools.map((tool) => tool.replace(/\W/g, ".")).join("|")})`;
  const asJson = new RegExp(`["']${name}["']`, "i").test(plain) && ARGUMENTS_KEY.test(plain);
  return asJson || new RegExp(`\\b${name}\\s*[({]|<${name}\\b`, "i").test(plain);
}

/** Whether the text has a call to one of these tools as JSON, bare or fenced, that it does not present as a quote. */
export function hasJsonCall(answer: string, tools: string[]): boolean {
  const text = answer.replace(FENCED_JSON, "$1");
  return [...maskCode(text).matchAll(JSON_CALL)].some(({ index, 1: name = "" }) => {
    const lead = text.slice(Math.max(0, index - 300), index);
    const isQuoted = ILLUSTRATES.test(lead) || QUOTES.test(lastSentenceOf(lead)) || BLOCK_QUOTE.test(lead);
    return tools.includes(name) && !isQuoted;
  });
}

/** Whether the lead presents what follows as somebody else's words, as in "The file contains:". */
export function introducesQuote(lead: string): boolean {
  const sentence = lastSentenceOf(lead);
  return BLOCK_QUOTE.test(lead) || (/:\W*$/.test(sentence) && (!ANNOUNCES.test(sentence) || QUOTES.test(sentence)));
}

function lastSentenceOf(text: string): string {
  const sentences = text.trimEnd().split(/(?<=[.!?])\s|\n/);
  return sentences.at(-1) ?? "";
}

interface Snippet {
  start: number;
  code: string;
  rest: string;
}

function fencedCode(text: string): Snippet {
  const [lead = "", code = "", ...rest] = text.split("```");
  return { start: lead.length, code: code.replace(/^\w*\s/, "").trim(), rest: rest.join("```") };
}

function bareCode(text: string): Snippet {
  const start = /(?<=^|\n|[-*•:.)] )(?:[{[<]|[A-Za-z_][\w.]*(?:\(| ?\{))/.exec(text)?.index ?? text.length;
  const end = Math.max(...[..."}])>"].map((closer) => text.lastIndexOf(closer))) + 1 || text.length;
  return { start, code: text.slice(start, end), rest: text.slice(end) };
}

/** Without the namespace that some templates put before it. */
export function bareToolName(name: string): string {
  return name.replace(/^(functions|default_api)\./, "");
}

/** `{"name": "read", "arguments": …}`. It is matched, not parsed: often it is not valid JSON. */
function isJsonCall(code: string, tools: string[]): boolean {
  if (!/^[[\s]*\{/.test(code)) return false;
  const name = bareToolName(/\b(?:name|tool|tool_name|function|action)["']?\s*:\s*["']([\w.-]+)/.exec(code)?.[1] ?? "");
  // With a schema in `parameters`, it defines a tool.
  const args = /\b(arguments|args|parameters|params|input|action_input)["']?\s*:(?!\s*\{\s*"type"\s*:\s*"object")/;
  return args.test(code) && (tools.includes(name) || TOOL_LIKE.test(name));
}

/** `read(path="a")`, `read {"path": "a"}` or `<read><path>a</path></read>`. With any other name, it is just code. */
function isCodeCall(code: string, tools: string[]): boolean {
  const call = /^(?:\[|print\()?([\w.]+)(?:\((?:\w+ ?=|\{)|\s*\{\s*").*[)\]}]$/s.exec(code);
  const element = /^<(\w+)(?:>\s*[<{]| \w+=).*>$/s.exec(code);
  return tools.includes(bareToolName(call?.[1] ?? element?.[1] ?? ""));
}
