/** `grounded: true`: each place that the answer cites must be there. */
import { userPath } from "../../core/paths.ts";
import { type Citation, citationsIn } from "../../text/citations.ts";
import { type AnswerCheck, type Child, hasSeenNoCode, textsShown } from "../child.ts";
import { type MayShow, mayShowIn } from "../may-show.ts";
import { listFiles } from "../search/files.ts";
import { nearestPaths } from "../search/nearest-paths.ts";
import { type Judgement, judge } from "./places.ts";

const MAX_NAMED = 5;
const CORRECT_THEM = "Correct them or leave them out, and write your whole answer again. Cite only what you have seen.";
const LOOK_FIRST = "You have not seen any file yet. Do not answer now: reply with only a tool call.";

type Judged = { citation: Citation; judgement: Judgement };

export const checkCitations: AnswerCheck = async ({ text }, child, ctx) => {
  const citations = child.role.grounded ? citationsIn(text) : [];
  if (citations.length === 0) return undefined;
  const { project, task } = child;
  // Without the list, as in a project past the search's limit, paths are still checked, but not mended.
  const files = await listFiles(project, ctx.signal).catch(() => []);
  const isBlind = child.role.tools.length > 0 && hasSeenNoCode(ctx);
  const evidence = { project, files, task, shown: textsShown(ctx).join("\n"), isGuess: isBlind && child.hasGuessed };
  // A plan says once that a file is new, and then goes on naming it.
  const planned = new Set(citations.filter(({ isNew }) => isNew).map(({ path }) => path));
  const judged = citations.map((citation) => ({
    citation,
    judgement: judge({ ...citation, isNew: planned.has(citation.path) }, evidence),
  }));

  const failures = judged.flatMap(({ citation, judgement }) => {
    if (judgement.kind !== "fails") return [];
    const place = citation.path + (citation.lines ? `:${citation.lines[0]}` : "");
    return { said: `${place} (${judgement.why})`, missingPath: judgement.path ? undefined : citation.path };
  });
  if (failures.length === 0) return { text: rewrite(text, judged) };

  const named = [...new Map(failures.map((failure) => [failure.said, failure])).values()].slice(0, MAX_NAMED);
  const hints = await Promise.all(
    named.map(async ({ said, missingPath }) => {
      const [nearest] = missingPath ? await nearestPaths(userPath(missingPath, project.root), project) : [];
      return `- ${said}${nearest ? `. The nearest file is ${nearest}` : ""}`;
    }),
  );
  child.hasGuessed ||= isBlind;
  const feedback = `These places in your answer are wrong:\n${hints.join("\n")}\n${isBlind ? LOOK_FIRST : CORRECT_THEM}`;
  if (judged.some(({ judgement }) => judgement.kind === "holds")) return { feedback, text: rewrite(text, judged) };

  const message = `nothing that it cited holds: ${named.map(({ said }) => said).join(", ")}. Narrow the task, or use a stronger model.`;
  return {
    feedback,
    error: { code: "UNGROUNDED", message },
    text: (await bestPlaces(child, mayShowIn(ctx))) ?? rewrite(text, judged),
  };
};

/** The answer with each citation mended, or marked. */
function rewrite(text: string, judged: Judged[]): string {
  let result = text;
  for (const { citation, judgement } of judged.toReversed()) {
    const { start, end, separator, lines } = citation;
    if (judgement.kind === "exempt") continue;
    if (judgement.kind === "fails") {
      const after = end + (/^[`*]*/.exec(text.slice(end))?.[0].length ?? 0);
      result = `${result.slice(0, after)} [unverified: ${judgement.why}]${result.slice(after)}`;
      continue;
    }
    const numbers = [...new Set(judgement.lines)].join("-");
    const isMoved = String(judgement.lines) !== String(lines);
    const [typedPath, path] = citation.hasNoPath ? ["", ""] : [citation.path, judgement.path];
    const rest = isMoved ? (separator ?? ":") + numbers : text.slice(start + typedPath.length, end);
    result = result.slice(0, start) + path + rest + result.slice(end);
  }
  return result;
}

async function bestPlaces({ search, task }: Child, mayShow: MayShow): Promise<string | undefined> {
  const { places = [] } = (await search?.(task, { mayShow }).catch(() => undefined)) ?? {};
  if (places.length === 0) return undefined;
  return ["The best matches of a search for the task, which no model has confirmed:", ...places].join("\n- ");
}
