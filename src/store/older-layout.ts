/** Moves what earlier releases kept in `answers/`, `follow-ups/` and as files in `runs/` into each run's folder. */
import { existsSync, mkdirSync, renameSync, rmdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Type } from "typebox";
import { statePath } from "../core/paths.ts";
import { listFolder, readStored } from "./files.ts";
import { historyFile, StoredHistory, saveHistory } from "./histories.ts";
import {
  answerFile,
  DEFAULT_KEEP_DAYS,
  diffFile,
  RUN_ID,
  readOwner,
  runFile,
  StoredRecord,
  saveOwner,
} from "./runs.ts";

const OlderRecord = Type.Object({ ...StoredRecord.properties, cwd: Type.String(), keepDays: Type.Number() });

/** It can be interrupted and run again. A file of a later version, or somebody else's, stays where it is. */
export function moveOlderRuns(): void {
  for (const file of listFolder(statePath("runs"), /^[0-9a-f]{8}\.json$/)) moveRecord(file);
  for (const folder of listFolder(statePath("follow-ups"), RUN_ID)) moveFollowUps(folder);
  for (const file of listFolder(statePath("answers"), /^[0-9a-f]{8}((-\d+)?\.md|\.diff)$/)) {
    const [, run = "", step] = /^(\w+)(?:-(\d+))?/.exec(basename(file)) ?? [];
    adopt(run, file, {});
    move(file, file.endsWith(".diff") ? diffFile(run) : answerFile(run, Number(step) || undefined));
  }
  for (const folder of ["answers", "follow-ups"].map((name) => statePath(name))) {
    if (existsSync(folder) && listFolder(folder, /^(?!\.gitignore$)/).length === 0) rmSync(folder, { recursive: true });
  }
}

function moveRecord(file: string): void {
  const record = readStored(file, OlderRecord);
  if (!record) return;
  const { cwd, keepDays, view } = record;
  const run = basename(file, ".json");
  adopt(run, file, { cwd, keepDays, startedAt: view.startedAt });
  move(file.replace(/json$/, "md"), answerFile(run));
  move(file, runFile(run, "record.json"));
}

function moveFollowUps(folder: string): void {
  const [run, file] = [basename(folder), join(folder, "history.json")];
  const history = readStored(file, StoredHistory);
  // With a lock, a Pi of that release is still using it.
  if ((existsSync(file) && !history) || existsSync(`${file}.lock`)) return;
  adopt(run, history ? file : folder, { cwd: history?.project });
  for (const conversation of listFolder(folder, /\.jsonl(\.damaged)?$/))
    move(conversation, runFile(run, basename(conversation)));
  if (history) {
    for (const step of Object.values(history.steps)) {
      // That of a persistent role is elsewhere, and stays there.
      const isMoved = step.conversation && basename(dirname(step.conversation)) === run;
      if (isMoved) step.conversation = runFile(run, basename(step.conversation ?? ""));
    }
    saveHistory(history);
    keepAge(file, historyFile(history));
    rmSync(file);
  }
  if (listFolder(folder, /./).length === 0) rmdirSync(folder);
}

function adopt(run: string, source: string, known: { cwd?: string; keepDays?: number; startedAt?: number }): void {
  if (readOwner(run)) return;
  const { cwd = "", keepDays = DEFAULT_KEEP_DAYS, startedAt = statSync(source).mtimeMs } = known;
  saveOwner(run, { cwd, keepDays, startedAt });
  keepAge(source, runFile(run, "run.json"));
}

function keepAge(older: string, newer: string): void {
  const { atime, mtime } = statSync(older);
  utimesSync(newer, atime, mtime);
}

function move(from: string, to: string): void {
  if (!existsSync(from)) return;
  mkdirSync(dirname(to), { recursive: true, mode: 0o700 });
  renameSync(from, to);
}
