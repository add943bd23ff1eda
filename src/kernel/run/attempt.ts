/** The result of a child, and of each stage around it. It is returned, never thrown. */

import { type ErrorData, toErrorData } from "../errors.ts";
import type { Reports } from "../extension-points.ts";
import type { Details } from "./details.ts";

export interface Attempt {
  /** The whole answer or, with `error`, what the child had written. */
  text: string;
  error?: ErrorData;
  turns: number;
  /** The model that the last child ran on. */
  model?: string;
  thinking?: string;
  /** Lines for the end of the reply. */
  notes: string[];
  reports: Reports;
}

/** What a feature has found out about an attempt. */
export interface Report {
  /** This report, once `later` has run too. */
  followedBy(later: Attempt): Report;
  /** Returns the lines for the end of the reply, with its own in front. */
  annotate?(notes: string[]): string[];
  details?(): Partial<Details>;
  /** A text that is too long for the reply, for the run's folder. */
  file?(): { title: string; name: string; text: string } | undefined;
}

export const NO_ATTEMPT: Attempt = { text: "", turns: 0, notes: [], reports: {} };

export function failedAttempt(error: unknown): Attempt {
  return { ...NO_ATTEMPT, error: toErrorData(error) };
}

export function withNotes(attempt: Attempt, ...notes: string[]): Attempt {
  return { ...attempt, notes: [...attempt.notes, ...notes] };
}

export function withReports(attempt: Attempt, reports: Reports): Attempt {
  return { ...attempt, reports: { ...attempt.reports, ...reports } };
}

/** By their keys, in alphabetical order. */
export function reportsOf({ reports }: Attempt): [string, Report][] {
  const entries = Object.entries(reports) as [string, Report | undefined][];
  return entries
    .flatMap(([key, report]): [string, Report][] => (report ? [[key, report]] : []))
    .sort(([a], [b]) => a.localeCompare(b));
}

/** The outcome of `later`, with all that `earlier` has left behind. */
export function followedBy(earlier: Attempt, later: Attempt): Attempt {
  const merged = reportsOf(earlier).map(([key, report]) => [key, report.followedBy(later)]);
  return {
    ...withReports(later, Object.fromEntries(merged)),
    turns: earlier.turns + later.turns,
    notes: [...earlier.notes, ...later.notes],
  };
}
