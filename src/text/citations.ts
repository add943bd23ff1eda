/** Finds the places that an answer cites: a path, perhaps a line, and perhaps the symbol named beside them. */

export interface Citation {
  path: string;
  /** The first and last line. */
  lines?: [number, number];
  symbol?: string;
  /** Where the path and its line numbers stand in the answer. */
  start: number;
  end: number;
  /** The text between the path and the numbers, such as `:` or ` line `. Absent if the numbers do not follow it. */
  separator?: string;
  /** Only the numbers stand there. The path is that of an earlier citation. */
  hasNoPath?: boolean;
  /** The answer says that the file is yet to be made, or is not there. */
  isNew: boolean;
  isDenied: boolean;
  inBackticks: boolean;
}

/** Brackets are part of a name as in `app/[id]/page.tsx` and `app/(shop)/page.tsx`. */
const SEGMENT = String.raw`(?:[\p{L}\p{M}\p{N}_.@+~$-]|\[+[\w.-]+\]+(?!\()|\([\w-]+\)(?=/))+`;
const PATH = String.raw`(?<![\p{L}\p{N}_.@+~$/\\}>-])/?(?:${SEGMENT}[/\\])*(?:${SEGMENT}\.[A-Za-z]\w{0,9}|[A-Z][a-z]+file|LICENSE|README)(?![\p{L}\p{N}_/(]|\.\w|-\w)`;
const RANGE = String.raw`(\d{1,9})(?: ?[-–] ?L?(\d{1,9})(?! ?[a-z]))?`;
const SEPARATOR = String.raw`[\x60*]*:L?|#L|[\x60*]*[,:]? +(?:[-–(] ?|at |on |around )?\**[Ll]ines?\**(?::| [-–])?\** \x60?`;
const CITATION = new RegExp(`(${PATH})(?:(${SEPARATOR})${RANGE}(?::\\d+)?)?`, "gu");
const LINE_BEFORE = new RegExp(String.raw`\blines? ${RANGE} (?:of|in) [\x60*]*$`, "i");

/** In backticks, any name is a symbol. Without them, only one that cannot be an ordinary word. */
const NAME = String.raw`[A-Za-z_$][\w$]*(?:(?:\.|::|#)[A-Za-z_$][\w$]*)*`;
const KIND = "(?:(?:async |the )?(?:def|fn|func|function|method|class|struct|type|constant|const):? )?";
const SYMBOL = String.raw`\**(?:\x60${KIND}(${NAME})(?:\([^\x60]*)?\x60|(${NAME})(\(\))?)\**`;
const SYMBOL_AFTER = new RegExp(
  String.raw`^[\x60*)\]]*\s*(?:[-–—:,(|]|in|defines|has|contains)?\s*(?:the )?${KIND}${SYMBOL}(.?.?.?)`,
  "i",
);
const SYMBOL_BEFORE = new RegExp(
  String.raw`${SYMBOL}(?: (?:function|method|class))?(?:,? (?:is |are )?(?:defined |located |found |implemented )?(?:in|at)(?: the)?(?: file)? | \(| [-–—] |: )[\x60*\[]*$`,
);

const SYMBOL_AT_LINE = new RegExp(
  String.raw`\x60(${NAME})(?:\(\))?\x60(?: (?:function|method|class))?,? (?:\(|(?:is )?(?:defined )?(?:at|on) )lines? ${RANGE}(?!\d| (?:of|in) )`,
  "g",
);
/** "The file is a.py, and the function that must change is `parse`." */
const SYMBOL_LATER = new RegExp(
  String.raw`^[^.;]{0,20}\bthe (?:function|method|class)\b(?:[a-z ]{0,40} is)? ${SYMBOL}(.?.?.?)`,
);

const NEW_FILES_HEADING = /\b(new (files?|tests?)|to create)\b/i;
const TO_BE_MADE =
  /(?:\b(?:creat(?:e|es|ing)|new|introduce|generates?|(?:rename|move|extract|split|save|write|copy)\b.*\b(?:to|into|as)|add\b.*\b(?:tests?|file|module|page|migration)\b)\b(?:(?!\. ).){0,60}|\b(?:add|write|e\.g\.,?|such as) [\x60*]*)$/i;
const MARKED_NEW = /^[\x60*]*\s*(?:[-–—:(,]|is a|as a)\s*\**(?:a )?(?:new\b|create\b|to be created)/i;
const DENIED =
  /\b(?:not (?:be )?(?:found|find|exist|present|there)|n['’]t (?:find|exist)|no such|there (?:is|are|was) no|no longer exists?|(?:is|are|was) (?:missing|absent)|(?:was|is|been) (?:deleted|removed)|searched|looked for|found no(?:thing)?)\b/i;
const ABSENT_BEFORE = /\b(?:no|missing|without(?: an?)?) [\x60*]*$/i;

export function citationsIn(answer: string): Citation[] {
  // Code and URLs name files that need not be this project's. A fence of citations alone is still a list of them.
  const blank = (text: string): string => text.replace(/[^\n]/g, " ");
  const text = answer
    .replace(/\b(?:[a-z][a-z\d+]*:\/\/|www\.)[^\s)>]+/gi, blank)
    .replace(/^[ \t]*(```|~~~).*?^[ \t]*\1/gms, (code) => code.replace(/^(?![-*\d. \t]*[^\s"'(]+\.\w+:\d).*/gm, blank));

  const citations: Citation[] = [];
  let [offset, heading] = [0, ""];
  for (const line of text.split("\n")) {
    if (/^\s*#|:\**\s*$/.test(line)) heading = line;
    // A line that ends in a colon heads only the list below it.
    else if (!heading.startsWith("#") && /^[A-Za-z]+ /.test(line)) heading = "";
    for (const match of line.matchAll(CITATION)) citations.push(readCitation(match, heading, offset));
    offset += line.length + 1;
  }
  return [...citations, ...withoutPath(text, citations)].sort((a, b) => a.start - b.start);
}

function readCitation(match: RegExpExecArray, heading: string, offset: number): Citation {
  const { 0: whole, 1: path = "", 2: separator, 3: from, 4: to, index, input: line } = match;
  const before = line.slice(Math.max(0, index - 200), index);
  const after = line.slice(index + whole.length, index + whole.length + 200);
  const earlier = separator ? null : LINE_BEFORE.exec(before);
  const lines = earlier ? rangeOf(earlier[1], earlier[2]) : rangeOf(from, to);
  const sentence = `${before.split(/[.;] /).at(-1)} ${after.split(/[.;] /)[0]}`;
  const isSaidAbsent = DENIED.test(sentence) || DENIED.test(heading) || ABSENT_BEFORE.test(before);
  return {
    path,
    lines,
    symbol: symbolBeside(before.slice(0, earlier?.index), after),
    start: offset + index,
    end: offset + index + whole.length,
    separator,
    isNew: MARKED_NEW.test(after) || NEW_FILES_HEADING.test(heading) || (!lines && TO_BE_MADE.test(before)),
    isDenied: !lines && (isSaidAbsent || /^\W*unknown\b/i.test(heading)),
    inBackticks: before.endsWith("`"),
  };
}

function rangeOf(from: string | undefined, to = from): Citation["lines"] {
  return from ? [Number(from), Math.max(Number(from), Number(to))] : undefined;
}

/** "`parse` at line 12" is about the file that the answer last named. */
function withoutPath(text: string, citations: Citation[]): Citation[] {
  return [...text.matchAll(SYMBOL_AT_LINE)].flatMap(({ 0: whole, 1: symbol, 2: from, 3: to, index }) => {
    const end = index + whole.length;
    const file = citations.findLast((citation) => citation.end <= index);
    const numbers = /[\d– L-]*\d$/.exec(whole)?.[0].trimStart() ?? "";
    return file
      ? { ...file, symbol, lines: rangeOf(from, to), start: end - numbers.length, end, separator: "", hasNoPath: true }
      : [];
  });
}

function symbolBeside(before: string, after: string): string | undefined {
  // "Add `parseZone` in a.ts" names what is not there yet, and so does "a.ts - `parseZone` is missing".
  const isProposal =
    /\b(add|create|introduce|new|define|implement|use|call|import|export|rename|replace|no|missing)\b[^.;]*$/i.test(
      before,
    );
  if (
    isProposal ||
    /^[^.;]{0,60}\b(missing|undefined|not (defined|declared|imported)|does not exist|\(new\))/i.test(after)
  )
    return undefined;
  for (const match of [SYMBOL_AFTER.exec(after), SYMBOL_BEFORE.exec(before), SYMBOL_LATER.exec(after)]) {
    const [, quoted, bare = "", parentheses, next = ""] = match ?? [];
    const standsAlone = /^(\.?$| [-–—(]|[:,)])/.test(next);
    const looksLikeCode =
      parentheses ||
      /_|::|^[a-z]{2,}[A-Z]|\w\w\.\w\w/.test(bare) ||
      (standsAlone && /^[A-Z][a-z]+[A-Z][a-z]/.test(bare));
    const symbol = quoted ?? (looksLikeCode ? bare : undefined);
    if (symbol && !/^(true|false|null|none|nil|undefined)$/i.test(symbol)) return symbol;
  }
  return undefined;
}
