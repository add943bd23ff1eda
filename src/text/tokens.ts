/**
 * Token counts without a tokenizer. Four characters a token holds for English prose only: digits, symbols and other
 * scripts cost up to four times that, and would overflow a small window.
 */

function cost(char: string): number {
  if ((char >= "a" && char <= "z") || char === " ") return 0.25;
  if (char >= "0" && char <= "9") return 1;
  if (char < "\u0800") return 0.5;
  return char.length > 1 || (char >= "\u200b" && char <= "\u200d") ? 3 : 1; // emoji and their joiners
}

export function estimateTokens(text: string): number {
  let tokens = 0;
  for (const char of text) tokens += cost(char);
  return Math.ceil(tokens);
}

/** The longest start of `text` within `limit` tokens. It never ends inside a character. */
export function headWithin(text: string, limit: number): string {
  let tokens = 0;
  let end = 0;
  for (const char of text) {
    tokens += cost(char);
    if (tokens > limit) return text.slice(0, new Intl.Segmenter().segment(text).containing(end)?.index);
    end += char.length;
  }
  return text;
}
