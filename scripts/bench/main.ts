// npm run bench [measure…]. Needs Linux's /proc.
import { cpus, totalmem } from "node:os";
import { installPeers } from "./contenders.ts";
import { batch, cache, guards, latency, roles, scale, slowBatch, start, tokens } from "./measures.ts";
import { search } from "./search.ts";
import { tasks } from "./tasks.ts";
import { worktree } from "./worktree.ts";

const measures = { tasks, tokens, latency, batch, slowBatch, cache, start, scale, roles, guards, search, worktree };

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !(name in measures));
if (unknown) throw new Error(`There is no measure ${unknown}. They are: ${Object.keys(measures).join(", ")}.`);

const ALONE = ["search", "worktree"];
if (asked.length === 0 || asked.some((name) => !ALONE.includes(name))) await installPeers();
console.log(`${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.version}`);
for (const name of asked.length > 0 ? asked : Object.keys(measures)) {
  console.log(`\n${name}`);
  console.table(await measures[name]());
}
