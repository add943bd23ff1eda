/** Servers without a reasoning parser leave a model's thinking in its text. */

const TAGS = ["think", "thinking", "thought", "seed:think"];
const OTHER_OPENERS = String.raw`\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel>thought|<\|channel\|>analysis`;
const OTHER_CLOSERS = String.raw`\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<channel\|>|<\|channel\|>final<\|message\|>`;

/** The same text, of the same length, with code blanked out. */
export function maskCode(text: string): string {
  return text.replace(/^[ \t]*(```|~~~).*?^[ \t]*\1|`[^`\n]+`/gms, (code) => code.replace(/[^\n]/g, "·"));
}

/**
 * `prompt` is the role and the task. A tag that it asks for is part of the answer. `<think>` is the exception: models
 * write it whatever they are asked.
 */
export function withoutThinking(raw: string, prompt = ""): string {
  const isAskedFor = (tag: string): boolean =>
    tag !== "think" && new RegExp(`<${tag}>|${tag}\\W* tag`, "i").test(prompt);
  const tags = TAGS.filter((tag) => !isAskedFor(tag)).join("|");
  const open = `<(?:${tags})>|${OTHER_OPENERS}`;
  const close = `</(?:${tags})>|${OTHER_CLOSERS}`;

  const leading = new RegExp(String.raw`^\s*(?:${open}).*?(?:${close}|$)`, "is").exec(raw)?.[0];
  // Code is masked only from there on: a thought may leave a fence open.
  const text = raw.slice(leading?.length ?? unopenedThought(raw, open, close));
  // A block opens a line or follows a sentence. Anywhere else, the tag is being talked about.
  const blocks = new RegExp(String.raw`(?:(?<=^|\n)[ \t]*|(?<=[.!?] ?))(?:${open}).*?(${close}|$)`, "gis");
  let kept = "";
  let from = 0;
  for (const { index, 0: block, 1: closed } of maskCode(text).matchAll(blocks)) {
    // A line that merely starts with the tag must not cost the rest of the answer.
    if (!closed && !/^[ \t]*\S+[ \t]*\n/.test(block)) continue;
    kept += text.slice(from, index);
    from = index + block.length;
  }
  return (kept + text.slice(from)).replace(/^\s*\n|^ (?! )/, "").trimEnd();
}

/**
 * Some chat templates open the thought in the prompt, so that only its end is in the reply. Returns that thought's
 * length. Its closing tag has a line to itself, or touches the end of a sentence. A tag in prose does neither.
 */
function unopenedThought(text: string, open: string, close: string): number {
  const masked = maskCode(text);
  const alone = String.raw`^(?<!:\s{1,4})(?:${close})[ \t]*$`;
  const touching = String.raw`(?<=[\w)·][.!?]|[。！？])(?:${close})(?![,;:.)]| [a-z])`;
  const end = new RegExp(`${alone}|${touching}`, "m").exec(masked);
  return end && !new RegExp(open, "i").test(masked.slice(0, end.index)) ? end.index + end[0].length : 0;
}
