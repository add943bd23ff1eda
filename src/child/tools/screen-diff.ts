/** Takes out of a diff the files that the child may not read, and files of secrets that it has not asked for by name. */
import { join, relative, resolve } from "node:path";
import { realPath, repositoryOf } from "../../core/paths.ts";
import { secretFilesIn } from "../../core/secret-files.ts";
import type { MayShow } from "../may-show.ts";

/** `asked` is the path that the model gave with its call. */
export async function withoutForbidden(
  diff: string,
  cwd: string,
  asked: string | undefined,
  mayShow: MayShow,
): Promise<string> {
  const here = realPath(cwd);
  const root = repositoryOf(here) ?? here;
  const isSecret = secretFilesIn(root);
  const isAllowed = async (name: string | undefined): Promise<boolean> => {
    if (name === undefined) return false;
    const isAskedFor = asked !== undefined && resolve(here, asked) === join(root, name);
    return (isAskedFor || !isSecret(name)) && mayShow(relative(here, join(root, name)));
  };

  let shown = "";
  for (const part of diff.split(/^(?=diff --(?:git|cc|combined) )/m)) {
    const [header = ""] = part.split(/^@@/m, 1);
    let isShown = true;
    for (const [, name = ""] of header.matchAll(/^(?:---|\+\+\+) (?!\/dev\/null)(.*?)\t?$/gm)) {
      isShown &&= await isAllowed(unquoted(name)?.slice("a/".length));
    }
    shown += isShown
      ? part
      : `${part.split("\n", 1)[0]}\n[Not shown: this file may hold secrets, or you may not read it.]\n`;
  }
  return shown;
}

/** Git quotes an odd name much as JSON does. Undefined where it does not. */
function unquoted(name: string): string | undefined {
  try {
    return name.startsWith('"') ? JSON.parse(name) : name;
  } catch {
    return undefined;
  }
}
