// Importing the unbundled Pi takes seconds, so the test files that need it share a process: one for each file in test/groups/.
import { readdirSync } from "node:fs";

/** Starting a program costs more the larger the process is, so these keep away from the tokenizer and the other tests. */
export const startsGitOften = (name) =>
  /^(apply|changes|dependencies|git-diff|landing|own-repository|mentions|passing-on|truthful|undo|worktree)\./.test(
    name,
  );

export async function importTests(folder, isWanted = () => true) {
  const url = new URL(`../${folder}/`, import.meta.url);
  for (const name of readdirSync(url).filter(isWanted)) await import(new URL(name, url).href);
}
