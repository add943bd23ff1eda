/** Hits → the text that a model reads. */

import { clip } from "../../kernel/text/printable.ts";
import { estimateTokens } from "../../kernel/text/tokens.ts";
import { maskSecrets } from "../secrets/mask.ts";
import { isSourceCode } from "../secrets/secret-files.ts";
import type { Hit } from "./rank.ts";

export const MAX_HITS = 6;
const MAX_CODE_LINES = 6;
const MAX_LINE_LENGTH = 140;

/** One line for each hit, with no code: `path:line - definition`. */
export function headings(hits: Hit[]): string[] {
  return hits.slice(0, MAX_HITS).map(({ path, places: [place] }) => {
    const line = place?.definition?.start ?? place?.matches[0] ?? 1;
    return `${path}:${line}${place?.definition ? ` - ${place.definition.fullName}` : ""}`;
  });
}

/** Shows less code, and then fewer hits, until the text is within `maxTokens`. */
export function formatHits(hits: Hit[], maxTokens: number): string {
  const titles = headings(hits);
  const render = (count: number, codeLines: number): string =>
    hits
      .slice(0, count)
      .map((hit, at) => [titles[at], ...excerpt(hit, codeLines)].join("\n"))
      .join("\n\n");
  let [count, codeLines] = [titles.length, MAX_CODE_LINES];
  while (count > 1 && estimateTokens(render(count, codeLines)) > maxTokens) {
    if (codeLines > 2) codeLines--;
    else count--;
  }
  return render(count, codeLines);
}

/** The definition's first line and the best matches. Lines that follow the best match fill what is left. */
function excerpt({ path, lines, places: [place] }: Hit, size: number): string[] {
  const { definition, matches = [1] } = place ?? {};
  const [best = 1] = matches;
  const following = Array.from({ length: size * 2 }, (_, step) => best + step + 1).filter(
    (number) => number <= (definition?.end ?? lines.length) && /\w/.test(lines[number - 1] ?? ""),
  );
  const numbers = [...new Set([definition?.start ?? best, ...matches, ...following])].slice(0, size);
  const shown = (line = ""): string =>
    clip(maskSecrets(line.trim().slice(0, MAX_LINE_LENGTH * 4), { isSourceCode: isSourceCode(path) }), MAX_LINE_LENGTH);
  return numbers.sort((a, b) => a - b).map((number) => `  ${number}: ${shown(lines[number - 1])}`);
}
