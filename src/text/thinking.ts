/** Servers without a reasoning parser leave a model's thinking in its text. */

const TAGS = "think|thinking|thought|reasoning|seed:think";
const OPEN = String.raw`<(?:${TAGS})>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel>thought|<\|channel\|>analysis`;
const CLOSE = String.raw`</(?:${TAGS})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<channel\|>|<\|channel\|>final<\|message\|>`;

/** A block opens a line or follows a sentence. Anywhere else, the tag is being talked about. */
const BLOCK = new RegExp(String.raw`(?:(?<=^|\n)[ \t]*|(?<=[.!?] ?))(?:${OPEN}).*?(${CLOSE}|$)`, "gis");
/** Some chat templates open the block in the prompt, so that only its end is in the reply. */
const LONE_END = new RegExp(String.raw`(?<![ "'(])(?:${CLOSE})|(?:${CLOSE})[ \t]*$`, "im");

/** The same text, of the same length, with code blanked out. */
export function maskCode(text: string): string {
  return text.replace(/^[ \t]*(```|~~~).*?^[ \t]*\1|`[^`\n]+`/gms, (code) => code.replace(/[^\n]/g, "·"));
}

export function withoutThinking(raw: string): string {
  const leading = new RegExp(String.raw`^\s*(?:${OPEN}).*?(?:${CLOSE}|$)`, "is").exec(raw)?.[0];
  // Code is masked only from there on: a thought may leave a fence open.
  const text = raw.slice(leading?.length ?? loneThought(raw));
  let kept = "";
  let from = 0;
  for (const { index, 0: block, 1: closed } of maskCode(text).matchAll(BLOCK)) {
    // A line that merely starts with the tag must not cost the rest of the answer.
    if (!closed && !/^[ \t]*\S+[ \t]*\n/.test(block)) continue;
    kept += text.slice(from, index);
    from = index + block.length;
  }
  return (kept + text.slice(from)).replace(/^\s*\n|^ (?! )/, "").trimEnd();
}

/** The length of a thought that has no opening tag. */
function loneThought(text: string): number {
  const masked = maskCode(text);
  const end = LONE_END.exec(masked);
  return end && !new RegExp(OPEN, "i").test(masked.slice(0, end.index)) ? end.index + end[0].length : 0;
}
