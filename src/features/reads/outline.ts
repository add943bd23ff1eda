/** A long file in few tokens: where each definition starts, and the parts that match the task. */

import { clip, oneLine } from "../../kernel/text/printable.ts";
import { maskCode } from "../../kernel/text/thinking.ts";
import { estimateTokens } from "../../kernel/text/tokens.ts";
import type { Definition } from "../search/definitions.ts";
import { type FileToRank, type LineRange, rankLines, rankParts } from "../search/rank-parts.ts";
import { numbered } from "./line-numbers.ts";

const OUTLINE_SHARE = 0.6;
const MAX_MATCHING_LINES = 10;
const MAX_LINE_LENGTH = 160;
/** Without an outline, the start of the file says what kind of file it is. */
const FIRST_LINES = 10;
const HEADING = /^#{1,3} +(.+)/;

export function outlineOf(file: FileToRank, maxTokens: number, hasNumbers: boolean): string {
  const { path, lines } = file;
  const definitions = /\.(mdx?|markdown)$/i.test(path) ? sectionsOf(lines) : file.definitions;
  const heading = `[${path} has ${lines.length} lines, too many to show at once. To see others, call read with offset and limit.]`;
  const outline =
    definitions.length > 0
      ? `Each name, with its first line:\n${listDefinitions(definitions, maxTokens * OUTLINE_SHARE)}`
      : "";
  const matching = rankLines(file);

  // A definition is shown whole if it is the best one, and has one of the best lines.
  const [best] = rankParts({ ...file, definitions }).filter(({ isDefinition }) => isDefinition);
  const holds = ({ from, to }: LineRange, at = -1): boolean => from <= at && at < to;
  const range =
    best && matching.slice(0, 3).some((at) => holds(best, at)) ? best : { from: 0, to: outline ? 0 : FIRST_LINES };
  const code = lines.slice(range.from, range.to);
  const part = `Lines ${range.from + 1} to ${range.from + code.length}:\n${hasNumbers ? numbered(code, range.from + 1) : code.join("\n")}`;
  const others = matching
    .filter((at) => !holds(range, at))
    .slice(0, MAX_MATCHING_LINES)
    .sort((a, b) => a - b);
  const hits = `Lines that match the task:\n${others.map((at) => `${at + 1}: ${clip(lines[at]?.trim() ?? "", MAX_LINE_LENGTH)}`).join("\n")}`;

  let text = heading;
  for (const section of [outline, code.length > 0 && part, others.length > 0 && hits]) {
    if (section && estimateTokens(text + section) <= maxTokens) text += `\n\n${section}`;
  }
  return text;
}

function sectionsOf(lines: string[]): Definition[] {
  const outsideCode = maskCode(lines.join("\n")).split("\n");
  const starts = lines.flatMap((line, at) =>
    HEADING.test(outsideCode[at] ?? "") ? { name: line.replace(HEADING, "$1"), start: at + 1 } : [],
  );
  return starts.map(({ name, start }, at) => ({
    name,
    fullName: name,
    start,
    end: (starts[at + 1]?.start ?? lines.length + 1) - 1,
  }));
}

/** With their members if those fit, else without, else every so many. */
function listDefinitions(definitions: Definition[], maxTokens: number): string {
  const groups: { outer: Definition; members: Definition[] }[] = [];
  for (const one of definitions) {
    const group = groups.at(-1);
    if (!group || one.start > group.outer.end) groups.push({ outer: one, members: [] });
    else if (one.start > (group.members.at(-1)?.end ?? 0)) group.members.push(one);
  }
  const label = ({ name, start }: Definition): string => `${oneLine(name, 60)} ${start}`;
  const whole = groups
    .map(({ outer, members }) =>
      members.length > 0 ? `${label(outer)} { ${members.map(label).join(", ")} }` : label(outer),
    )
    .join(", ");
  if (estimateTokens(whole) <= maxTokens) return whole;

  // One class may hold the whole file.
  const outers = groups.map(({ outer }) => outer);
  const listed = outers.length * 10 > definitions.length ? outers : definitions;
  const step = Math.ceil(estimateTokens(listed.map(label).join(", ")) / (maxTokens * 0.9));
  return `${listed
    .filter((_, at) => at % step === 0)
    .map(label)
    .join(", ")}\n[Some names are left out. Search the file for one.]`;
}
