/** Finds the role files in one folder, and parses those that have changed since they were last read. */
import { closeSync, openSync, readdirSync, readSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, sep } from "node:path";
import { messageOf } from "../core/errors.ts";
import { isWithin } from "../core/paths.ts";
import { brokenRole, type Diagnostic, MAX_FILE_BYTES, type ParsedRole, parseRole } from "./parse.ts";

export const MAX_ENTRIES = 10_000;

export type ParseCache = Map<string, { stamp: string; parsed?: ParsedRole }>;

export interface Discovery {
  roles: ParsedRole[];
  diagnostics: Diagnostic[];
  /** The folder has too many files to read them all. */
  isTooLarge: boolean;
}

/** With `boundary`, nothing outside that folder is read, wherever a symlink points. */
export function discover(root: string, cache: ParseCache, boundary?: string): Discovery {
  const roles: ParsedRole[] = [];
  const diagnostics: Diagnostic[] = [];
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
        const parsed = readRole(path, stats, cache);
        if (parsed) roles.push(parsed);
      }
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (path === root && (code === "ENOENT" || code === "ENOTDIR")) return;
      const message = code === "ELOOP" ? "it is a symlink loop. Remove the link." : messageOf(error);
      if (isMarkdown) roles.push(brokenRole(path, message));
      else diagnostics.push({ severity: "error", file: path, message });
    }
  };

  visit(join(root), undefined);
  return { roles, diagnostics, isTooLarge: entries > MAX_ENTRIES };
}

function readRole(file: string, stats: Stats, cache: ParseCache): ParsedRole | undefined {
  const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
  if (cache.get(file)?.stamp !== stamp) {
    const bytes = Buffer.alloc(Math.min(stats.size, MAX_FILE_BYTES + 1));
    const descriptor = openSync(file, "r");
    readSync(descriptor, bytes);
    closeSync(descriptor);
    cache.set(file, { stamp, parsed: parseRole(file, bytes) });
  }
  return cache.get(file)?.parsed;
}
