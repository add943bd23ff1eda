/** Spots a tool call that a model wrote as text, and tells it from an example within an answer. */
import { maskCode } from "./thinking.ts";

/** Each model family's markup, with the start of a call after it. */
const MARKUP = new RegExp(
  [
    /<(?:\w+:)?(?:tool_calls?|tool_use|tool_response|function_calls?|tools?|toolcall)>\s*(?:[{[<]|[\w.-]+(?:[(<{]|\s*\n)|$)/, // Qwen, GLM
    /<function[= ][\w"]|<invoke name=/, // Qwen3-Coder, Llama, MiniMax
    /<｜tool▁calls?▁begin｜>|<\|tool_calls?\w*\|?>\S|<\|python_tag\|>\S/, // DeepSeek, Kimi, Granite, Gemma, Llama
    /\[TOOL_(?:CALLS|REQUEST)\]\s*(?:[{[]|\w+[[{])|functools\[\{/, // Mistral, LM Studio, Phi
    /<\|channel\|>commentary|(?:commentary )?to=functions\.\w/, // gpt-oss
    /Action: *[\w.-]+\s+Action Input:/, // ReAct
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);
const ANNOUNCES = /\b(let me|let's|i'll|i will|i need to|i'm going to|i am going to|i should|now i|calling)\b/i;
const ILLUSTRATES = /\b(example|format|syntax|like this|looks like|such as|e\.g\.)[^\n]*\s*$/i;
/** Pi's tools, and the names that models make up for them. */
const TOOL_LIKE = /^(read|write|edit|grep|find|ls|bash|search|list|run|execute|shell)($|_)/i;

export function isWrittenCall(text: string, tools: string[]): boolean {
  const masked = maskCode(text);
  for (const { index } of masked.matchAll(MARKUP)) {
    const lead = masked.slice(Math.max(0, index - 300), index);
    const standsApart = /(^|[\n.:!>])[ \t]*$/.test(lead);
    if ((standsApart || ANNOUNCES.test(lead)) && !ILLUSTRATES.test(lead)) return true;
  }
  // The other forms are ordinary code. They count where they stand alone, or follow an announcement.
  return [fencedCode(text), bareCode(text)].some(({ lead, code, rest }) => {
    const near = lead.slice(-300);
    const meant = lead.trim() ? ANNOUNCES.test(near) && !ILLUSTRATES.test(near) : /^\s*(```|$)/.test(rest);
    return meant && (code.search(MARKUP) === 0 || isJsonCall(code, tools) || isCodeCall(code, tools));
  });
}

interface Snippet {
  lead: string;
  code: string;
  rest: string;
}

function fencedCode(text: string): Snippet {
  const [lead = "", code = "", ...rest] = text.split("```");
  return { lead, code: code.replace(/^\w*\s/, "").trim(), rest: rest.join("```") };
}

function bareCode(text: string): Snippet {
  const start = /(?<=^|\n|[:.] )(?:[{[<]|[\w.]+(?:\(| ?\{))/.exec(text)?.index ?? text.length;
  const end = Math.max(...[..."}])>"].map((closer) => text.lastIndexOf(closer))) + 1 || text.length;
  return { lead: text.slice(0, start), code: text.slice(start, end), rest: text.slice(end) };
}

function isTool(name: string | undefined, tools: string[]): boolean {
  const bare = name?.replace(/^(functions|default_api)\./, "") ?? "";
  return tools.includes(bare) || TOOL_LIKE.test(bare);
}

/** `{"name": "read", "arguments": …}`. It is matched, not parsed: often it is not valid JSON. */
function isJsonCall(code: string, tools: string[]): boolean {
  if (!/^[[\s]*\{/.test(code)) return false;
  const name = /["'](?:name|tool|tool_name|function|action)["']\s*:\s*["']([\w.-]+)/.exec(code)?.[1];
  // With a schema in `parameters`, it defines a tool.
  const args = /["'](arguments|args|parameters|params|input|action_input)["']\s*:(?!\s*\{\s*"type"\s*:\s*"object")/;
  return args.test(code) && isTool(name, tools);
}

/** `read(path="a")`, `read {"path": "a"}` or `<read><path>a</path></read>`. */
function isCodeCall(code: string, tools: string[]): boolean {
  const call = /^(?:\[|print\()?([\w.]+)(?:\((?:\w+ ?=|\{)|\s*\{\s*").*[)\]}]$/s.exec(code);
  const element = /^<(\w+)(?:>\s*[<{]| \w+=).*>$/s.exec(code);
  return tools.length > 0 && isTool(call?.[1] ?? element?.[1], tools);
}
