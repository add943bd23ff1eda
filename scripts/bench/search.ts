// The search's time and memory. Each sample is a new process, as each scout is.
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { sourceOf } from "../eval/questions.ts";
import { median } from "../eval/score.ts";

const SCOUT = `
  const { searchIn } = await import(${JSON.stringify(new URL("../../src/child/search/search.ts", import.meta.url))});
  const started = performance.now();
  await searchIn({ root: process.argv[1], mayRead: () => true })("Allow FilePathField path to accept a callable.", { maySave: true });
  console.log(JSON.stringify([performance.now() - started, process.resourceUsage().maxRSS / 1024]));
  process.exit();`;

async function measure(name: string, root: string, rounds: number): Promise<object> {
  const samples: number[][] = [];
  for (let round = 0; round < rounds; round++) {
    const env = { PI_CODING_AGENT_DIR: join(`${root}-home`, `${round}`) };
    const scout = async (): Promise<number[]> =>
      JSON.parse((await execa(process.execPath, ["--input-type=module", "-e", SCOUT, root], { env })).stdout);
    samples.push([...(await scout()), ...(await scout())]);
  }
  const [first, memory, later] = [0, 1, 2].map((column) => Math.round(median(samples.map((sample) => sample[column]))));
  return { name, "first scout (ms)": first, "a later one (ms)": later, "peak (MB)": memory };
}

export async function search(): Promise<object[]> {
  const django = await sourceOf({
    id: "django",
    task: "",
    file: "setup.py",
    registry: "pypi",
    package: "django",
    version: "3.2",
  });
  const folder = mkdtempSync(join(tmpdir(), "pis-bench-"));
  const [one, ten, table] = ["one", "ten", "table"].map((name) => join(folder, name));
  try {
    cpSync(django, one, { recursive: true });
    // With its translations, ten copies would be past the limit of 50,000 files.
    const filter = (path: string): boolean => !/\.[mp]o$/.test(path);
    for (let copy = 0; copy < 10; copy++) cpSync(django, join(ten, `${copy}`), { recursive: true, filter });
    mkdirSync(table);
    for (let file = 0; file < 40; file++) {
      const rows = Array.from({ length: 25_000 }, (_, row) =>
        [1e9 + file * 1e5 + row, Math.sin(row + file).toFixed(11), (row / 7 + file).toFixed(9)].join(),
      );
      writeFileSync(join(table, `${file}.csv`), rows.join("\n"));
    }
    return [
      await measure("Django 3.2", one, 3),
      await measure("ten copies", ten, 1),
      await measure("40 MB of CSV", table, 1),
    ];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
