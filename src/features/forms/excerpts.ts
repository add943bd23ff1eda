/** Chooses the code to show a model that has not looked: the files that the task names or the best leads, and the right part of each. */
import { join, posix } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Child } from "../../kernel/child/child.ts";
import { textAt } from "../assist/text-at.ts";
import { definitionsIn } from "../search/definitions.ts";
import { listFiles } from "../search/files.ts";
import { filesNamedIn } from "../search/named-files.ts";
import { isQualifier, readQuery } from "../search/query.ts";
import { searchIn } from "../search/search.ts";
import { termsOf } from "../search/words.ts";
import { secretFilesIn } from "../secrets/secret-files.ts";
import { mayShowIn } from "../tool-handlers/may-show.ts";
import { filesOfCheck } from "./check-files.ts";

const MAX_FILES = 2;
const MAX_LINES = 60;
const MAX_LINE_LENGTH = 400;

export interface Excerpt {
  path: string;
  /** All of the file's lines, of which those from `from` up to `to` are shown. */
  lines: string[];
  from: number;
  to: number;
}

export async function findExcerpts(child: Child, failure: string, ctx: ExtensionContext): Promise<Excerpt[]> {
  const { project, task, role } = child;
  const isSecret = secretFilesIn(project.root);
  // An edit that is chosen for making the check pass must not be to the check.
  const files = await listFiles(project, ctx.signal).catch(() => []);
  const isPartOfCheck = role.check ? filesOfCheck(role.check, child.roleDirectory ?? ctx.cwd) : () => false;
  const isEditable = (path: string): boolean => !isSecret(path) && !isPartOfCheck(join(ctx.cwd, path));
  let paths = [...filesNamedIn(task, files)].filter(isEditable);
  if (paths.length === 0) {
    const found = await (child.search ?? searchIn(project))(`${task}\n${failure}`, { signal: ctx.signal }).catch(
      () => undefined,
    );
    paths = (found?.paths ?? []).filter(isEditable);
  }

  const excerpts: Excerpt[] = [];
  for (const path of paths.slice(0, MAX_FILES)) {
    const text = (await mayShowIn(child, ctx)(path)) ? await textAt(`./${path}`, ctx.cwd, project) : undefined;
    const lines = text?.split("\n");
    const part = lines && bestPart(lines, path, task, failure);
    if (lines && part && lines.slice(part.from, part.to).every(({ length }) => length <= MAX_LINE_LENGTH))
      excerpts.push({ path, lines, ...part });
  }
  return excerpts;
}

/** A short file whole. Of a long one, the definition or the stretch that has most to do with the task and the failure. */
function bestPart(lines: string[], path: string, task: string, failure: string): { from: number; to: number } {
  if (lines.length <= MAX_LINES) return { from: 0, to: lines.length };
  const { terms, words } = readQuery(`${task}\n${failure}`);
  const names = words.filter((word) => !isQualifier(word, task.replaceAll(posix.basename(path), "")));
  const termsByLine = lines.map((line) => termsOf(line).filter((term) => terms.has(term) && /\D/.test(term)));
  const holders = Map.groupBy(
    termsByLine.flatMap((own) => [...new Set(own)]),
    String,
  );
  const worth = (term: string): number =>
    (terms.get(term) ?? 0) * Math.log(lines.length / (holders.get(term)?.length ?? 1));
  const inTrace = failure
    .split(posix.basename(path))
    .slice(1)
    .map((rest) => Number(/^\W{1,4}(?:line )?(\d+)/.exec(rest)?.[1]));

  const definitions = definitionsIn(lines).filter(({ start, end }) => end - start < MAX_LINES);
  const stretches = Array.from({ length: Math.ceil((lines.length * 2) / MAX_LINES) }, (_, at) => (at * MAX_LINES) / 2);
  const parts = [
    ...definitions.map(({ name, start, end }) => ({ from: start - 1, to: end, isNamed: names.includes(name) })),
    ...stretches.map((from) => ({ from, to: Math.min(lines.length, from + MAX_LINES), isNamed: false })),
  ].map(({ from, to, isNamed }) => {
    const matches = [...new Set(termsByLine.slice(from, to).flat())].reduce((sum, term) => sum + worth(term), 0);
    const evidence = Number(isNamed) + Number(inTrace.some((line) => from < line && line <= to));
    return { from, to, score: ((matches + 1) * 3 ** evidence) / Math.log(to - from + 10) };
  });
  const { from, to } = parts.reduce((best, part) => (part.score > best.score ? part : best));
  return { from, to };
}

export function showExcerpts(excerpts: Excerpt[]): string {
  const shown = excerpts.map(({ path, lines, from, to }) => {
    const part = to - from < lines.length ? `, lines ${from + 1} to ${to}` : "";
    return `${path}${part}:\n\`\`\`\n${lines.slice(from, to).join("\n").trimEnd()}\n\`\`\``;
  });
  return shown.join("\n\n");
}
