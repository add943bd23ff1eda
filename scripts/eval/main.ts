// npm run eval: puts questions about real code to a role on a model, and scores the answers.
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { startLiveOllama } from "../../integration/support/live-model.ts";
import { printable } from "../../src/text/printable.ts";
import { ROOT, TOOLS } from "../programs.mjs";
import { type Answerer, searchAlone, throughPi } from "./answerers.ts";
import { OWN_QUESTIONS, type Question, readQuestions, sourceOf } from "./questions.ts";
import { type Result, score, summarize } from "./score.ts";

const USAGE = `npm run eval -- (--model provider/id | --live | --search-only) [options]

  --model NAME       one of your models
  --live             SmolLM3-3B, downloaded to a private Ollama
  --search-only      code_search with no model
  --questions FILE   your own questions; see docs/small-models.md
  --role NAME|FILE   a bundled role, or a role's .md file (scout)
  --limit N          only the first N questions
  --timeout SECONDS  for each question (300)
  --parent NAME      the model is the parent too, with pi-subagent, pi-subagents or none
  --fresh            forget the answers of an earlier run, instead of going on from them`;

const text = { type: "string" } as const;
const flag = { type: "boolean" } as const;
const OPTIONS = {
  model: text,
  live: flag,
  "search-only": flag,
  questions: text,
  role: { ...text, default: "scout" },
  limit: text,
  timeout: { ...text, default: "300" },
  parent: text,
  fresh: flag,
  help: flag,
} as const;

/** npm runs a script in the package's folder, not in the user's. */
const userFile = (path: string): string => resolve(process.env.INIT_CWD ?? ".", path);
const digest = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);

/** Answers are kept for one set-up and one state of the product, so that a resumed run never mixes two. */
function resultsFile(setup: object): string {
  const product = ["src", "agents"]
    .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"));
  return join(TOOLS, "eval", `${digest([setup, product.sort()])}.jsonl`);
}

function readResults(file: string): Map<string, Result> {
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
  // A run that was killed can leave half a line.
  const saved = lines.filter((line) => line.endsWith('"whole":true}')).map((line) => JSON.parse(line));
  return new Map(saved.map((result) => [result.key, result]));
}

async function evaluate(questions: Question[], file: string, open: (source: string) => Answerer | Promise<Answerer>) {
  const results = readResults(file);
  const left = questions.filter((question) => !results.has(digest(question)));
  if (left.length < questions.length)
    console.log(`Kept from an earlier run: ${questions.length - left.length} of ${questions.length} answers.`);
  const sources = new Map<Question, string>();
  for (const question of left) sources.set(question, await sourceOf(question));

  for (const [source, group] of Map.groupBy(left, (question) => sources.get(question))) {
    const answerer = await open(source);
    cleanUps.add(answerer.close);
    for (const question of group) {
      const started = performance.now();
      const outcome = { ...(await answerer.ask(question.task)), seconds: (performance.now() - started) / 1000 };
      if (stopping) return [];
      const result = score(outcome, question.file, answerer.root);
      results.set(digest(question), result);
      appendFileSync(file, `\n${JSON.stringify({ key: digest(question), question, ...result, whole: true })}`);
      const verdict = result.error ?? (result.place ? `right file at place ${result.place}` : "wrong");
      console.log(printable(`${question.id}: ${verdict}, ${result.seconds.toFixed(1)} s`));
    }
    cleanUps.delete(answerer.close);
    await answerer.close();
  }
  return questions.map((question) => results.get(digest(question)));
}

async function main(): Promise<void> {
  const { values } = parseArgs({ options: OPTIONS });
  if (values.help) return console.log(USAGE);
  const [limit, timeout] = [Number(values.limit ?? Number.POSITIVE_INFINITY), Number(values.timeout)];
  const modes = [values.model, values.live, values["search-only"]].filter(Boolean);
  if (modes.length !== 1 || !(limit >= 1 && timeout > 0)) throw new Error(USAGE);
  const questions = readQuestions(values.questions ? userFile(values.questions) : OWN_QUESTIONS).slice(0, limit);
  const roleText = values.role.endsWith(".md") ? readFileSync(userFile(values.role), "utf8") : undefined;

  const live = values.live ? await startLiveOllama() : undefined;
  if (live) cleanUps.add(live.close);
  const model = live ? `ollama-native/${live.id}` : values.model;
  const setup = { model, role: basename(values.role, ".md"), roleText, timeout, parent: values.parent };
  const file = resultsFile(setup);
  mkdirSync(dirname(file), { recursive: true });
  if (values.fresh) rmSync(file, { force: true });

  const open = (source: string) =>
    model ? throughPi(source, { ...setup, ollama: live?.origin }) : searchAlone(source);
  const results = await evaluate(questions, file, open);
  if (stopping) return;
  console.log(`\n${model ? `${setup.role} on ${model}` : "The search alone"}`);
  for (const [name, value] of Object.entries(summarize(results))) console.log(`  ${name.padEnd(38)}${value}`);
  console.log(`\nThe answers are in ${file}`);
}

const cleanUps = new Set<() => Promise<void>>();
let stopping = false;

async function finish(code: number): Promise<void> {
  stopping = true;
  await Promise.all([...cleanUps].map((close) => close()));
  process.exit(code);
}

for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () => {
    console.error("\nStopped. Run the same command to go on from here.");
    void finish(130);
  });
}
try {
  await main();
  if (!stopping) await finish(0);
} catch (error) {
  if (!stopping) {
    console.error(printable(error.message));
    await finish(1);
  }
}
