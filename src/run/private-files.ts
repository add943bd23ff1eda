/** Files that only the user can read, and that do not stay for ever. */
import { existsSync, lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const DAY_MS = 86_400_000;

export function writePrivate(file: string, text: string): string {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, text, { mode: 0o600 });
  return file;
}

export function listFolder(folder: string, pattern: RegExp): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => pattern.test(name)).map((name) => join(folder, name));
}

/** Returns how many it removed. */
export function pruneFiles(folder: string, pattern: RegExp, days: number): number {
  const old = listFolder(folder, pattern).filter((file) => {
    const stats = lstatSync(file, { throwIfNoEntry: false });
    return stats?.isFile() && stats.mtimeMs < Date.now() - days * DAY_MS;
  });
  for (const file of old) rmSync(file, { force: true });
  return old.length;
}
