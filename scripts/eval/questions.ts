// Reads a file of questions, and fetches the code that they are about.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { pythonWith, TOOLS } from "../programs.mjs";

export const OWN_QUESTIONS = join(import.meta.dirname, "questions.jsonl");
const SOURCES = join(TOOLS, "eval", "sources");

export interface Question {
  id: string;
  task: string;
  /** The right answer, relative to the code's root. */
  file: string;
  /** A folder of the user's own, or else a published package. */
  folder?: string;
  registry: "pypi" | "npm";
  package?: string;
  version?: string;
}

export function readQuestions(file: string): Question[] {
  const lines = new TextDecoder().decode(readFileSync(file)).split("\n");
  const questions = lines.flatMap((line, index) => {
    try {
      return line.trim() ? readQuestion(JSON.parse(line), index + 1, dirname(file)) : [];
    } catch (error) {
      throw new Error(`${file}:${index + 1}: ${error.message}`);
    }
  });
  if (questions.length === 0) throw new Error(`${file} has no questions.`);
  return questions;
}

function readQuestion(given, line: number, base: string): Question {
  const { id = `line-${line}`, title, file, folder, registry = "pypi", package: name, version } = given;
  const task = given.task ?? (title && `Which source file and function must change for this report? ${title}`);
  if (typeof task !== "string" || typeof file !== "string") {
    throw new Error("a question needs `task` or `title`, and `file`.");
  }
  const isPackage = /^[\w@][\w./-]*$/.test(name ?? "") && /^\w[\w.+-]*$/.test(version ?? "");
  if (!folder && !isPackage) throw new Error("a question needs `folder`, or `package` and `version`.");
  if (registry !== "pypi" && registry !== "npm") throw new Error("`registry` must be pypi or npm.");
  return { id, task, file, folder: folder && resolve(base, folder), registry, package: name, version };
}

/** The folder with the question's code. A package is downloaded once, and none of its code is run. */
export async function sourceOf(question: Question): Promise<string> {
  const folder = question.folder ?? (await download(question));
  if (!existsSync(join(folder, question.file))) throw new Error(`${question.id}: ${folder} has no ${question.file}.`);
  return folder;
}

export async function download({ registry, package: name, version }: Question): Promise<string> {
  const folder = join(SOURCES, `${registry}-${encodeURIComponent(name)}-${version}`);
  if (existsSync(folder)) return folder;
  console.error(`Downloading ${name} ${version}`);
  mkdirSync(SOURCES, { recursive: true });
  const scratch = mkdtempSync(join(SOURCES, "partial-"));
  try {
    const run = execa({ cwd: scratch });
    if (registry === "npm") await run("npm", ["pack", "--ignore-scripts", `${name}@${version}`]);
    // pip would run the package's build to read its metadata.
    else
      await run(pythonWith("unearth"), ["-m", "unearth", "--no-binary", `${name}==${version}`, "--download", scratch]);
    const [archive] = readdirSync(scratch);
    mkdirSync(join(scratch, "unpacked"));
    await run("tar", ["-xf", archive, "-C", "unpacked", "--strip-components=1"]);
    renameSync(join(scratch, "unpacked"), folder);
    return folder;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
