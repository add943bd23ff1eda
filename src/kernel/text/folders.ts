/** Finds and replaces a folder's path in a command or another text. */

/** Replaces each folder's full path wherever the text names the folder or something in it. The first that matches wins. */
export function replaceFolder(text: string, ...moves: [from: string, to: string][]): string {
  const literals = moves.map(([from]) => from.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  const pattern = new RegExp(`(?<![\\w.~})*])(?:${literals})(?![\\p{L}\\p{N}_-]|\\.\\w)`, "gu");
  return text.replace(pattern, (found) => moves.find(([from]) => from === found)?.[1] ?? found);
}

export function namesFolder(text: string, folder: string): boolean {
  return replaceFolder(text, [folder, ""]) !== text;
}
