/** Finds the role files in one folder, and parses those that have changed since the last look. */
import { readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, sep } from "node:path";
import { messageOf } from "../errors.ts";
import { isWithin } from "../paths.ts";
import { brokenRole, type Draft, parseRole } from "./parse.ts";
import type { Problem } from "./role.ts";

const MAX_FILE_BYTES = 256 * 1024;
const MAX_ENTRIES = 10_000;

export type DraftCache = Map<string, { stamp: string; draft?: Draft }>;

/** With `boundary`, nothing outside that folder is read, wherever a symlink points. */
export function discover(root: string, cache: DraftCache, boundary?: string): { drafts: Draft[]; problems: Problem[] } {
  const drafts: Draft[] = [];
  const problems: Problem[] = [];
  const seen = new Set<string>();
  let entries = 0;

  /** `real` is known unless `path` is a symlink. */
  const visit = (path: string, real: string | undefined): void => {
    const isMarkdown = /\.md$/i.test(path);
    try {
      real ??= realpathSync.native(path);
      if (seen.has(real)) return;
      seen.add(real);
      if (boundary && !isWithin(real, boundary)) {
        throw new Error("it links out of a project that is not trusted. Run /trust there, or copy it in.");
      }
      const stats = statSync(path);
      if (stats.isDirectory()) {
        for (const entry of readdirSync(path, { withFileTypes: true })) {
          if (++entries > MAX_ENTRIES) return;
          if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
          visit(path + sep + entry.name, entry.isSymbolicLink() ? undefined : real + sep + entry.name);
        }
      } else if (isMarkdown && stats.isFile()) {
        const draft = readRole(path, stats, cache);
        if (draft) drafts.push(draft);
      }
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (path === root && (code === "ENOENT" || code === "ENOTDIR")) return;
      const message = code === "ELOOP" ? "it is a symlink loop. Remove the link." : messageOf(error);
      if (isMarkdown) drafts.push(brokenRole(path, message));
      else problems.push({ severity: "error", file: path, message });
    }
  };

  visit(join(root), undefined);
  if (entries <= MAX_ENTRIES) return { drafts, problems };
  const message = `it holds more than ${MAX_ENTRIES} files, so none is loaded. The limit is 1000 roles.`;
  return { drafts: [], problems: [{ severity: "error", file: root, message }] };
}

function readRole(file: string, stats: Stats, cache: DraftCache): Draft | undefined {
  if (stats.size > MAX_FILE_BYTES) return brokenRole(file, "it is over the limit of 256 KB. Shorten it.");
  const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
  if (cache.get(file)?.stamp !== stamp) cache.set(file, { stamp, draft: parseRole(file, readFileSync(file)) });
  return cache.get(file)?.draft;
}
