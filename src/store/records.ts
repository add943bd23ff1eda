/** With `keepRunsDays`, each run leaves `<run>.json`, its record and transcript, and `<run>.md`, its whole answer. */
import { rmSync } from "node:fs";
import { basename } from "node:path";
import { Type } from "typebox";
import { statePath } from "../core/paths.ts";
import type { RunView } from "../core/run-view.ts";
import { isOlder, listFolder, readStored, writePrivate } from "./files.ts";

const Usage = Type.Object({ totalTokens: Type.Number(), cost: Type.Object({ total: Type.Number() }) });
const Stored = Type.Object({
  version: Type.Literal(1),
  cwd: Type.String(),
  keepDays: Type.Number(),
  view: Type.Object({
    run: Type.String(),
    role: Type.String(),
    state: Type.String(),
    startedAt: Type.Number(),
    endedAt: Type.Number(),
    usage: Usage,
    lines: Type.Array(Type.Object({ kind: Type.String(), text: Type.String() })),
  }),
});
const RECORD = /^[0-9a-f]{8}\.json$/;
/** Each record can hold 400 KB of transcript. */
const MAX_SHOWN = 100;

export function recordedAnswer(run: string): string {
  return statePath("runs", `${basename(run)}.md`);
}

export function keepRecord(view: RunView, answer: string, cwd: string, keepDays: number): void {
  writePrivate(recordedAnswer(view.run), answer);
  writePrivate(statePath("runs", `${view.run}.json`), JSON.stringify({ version: 1, cwd, keepDays, view }));
}

/** The latest runs in this directory, the oldest first. */
export function readRecords(cwd: string): RunView[] {
  const views: RunView[] = [];
  for (const file of listFolder(statePath("runs"), RECORD)) {
    const record = readStored(file, Stored);
    if (record?.cwd !== cwd) continue;
    views.push(record.view as RunView);
    views.sort((a, b) => a.startedAt - b.startedAt).splice(0, views.length - MAX_SHOWN);
  }
  return views;
}

/** Another directory may have another setting, so its records go by the setting that they were written with. */
export function pruneRecords(cwd: string, keepDays: number | undefined): number {
  const old = listFolder(statePath("runs"), RECORD).filter((file) => {
    const record = readStored(file, Stored);
    return record && isOlder(file, (record.cwd === cwd ? keepDays : undefined) ?? record.keepDays);
  });
  for (const file of old.flatMap((record) => [record.replace(/json$/, "md"), record])) rmSync(file, { force: true });
  return old.length;
}
