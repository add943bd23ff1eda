/**
 * The parent's extensions that register a provider. Pi doesn't record who registered what, and running an extension to
 * find out could do anything, so they are read as text.
 */
import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { DefaultPackageManager, getAgentDir, SettingsManager } from "@earendil-works/pi-coding-agent";
import { piArguments } from "./host.ts";
import { extensionSource, isWithin, packagePath, realPath } from "./paths.ts";

const MAX_FILES = 200;

export interface Registrar {
  path: string;
  code: string;
}

export async function readRegistrars(cwd: string, projectTrusted: boolean): Promise<Registrar[]> {
  const { extensions = [], noExtensions } = piArguments();
  const agentDir = getAgentDir();
  const settingsManager = SettingsManager.create(cwd, agentDir, { projectTrusted });
  const packages = new DefaultPackageManager({ cwd, agentDir, settingsManager });
  const typed = extensions.map((source) => extensionSource(source, cwd));
  const found = [
    ...(noExtensions ? [] : (await packages.resolve(async () => "skip")).extensions),
    ...(await packages.resolveExtensionSources(typed, { temporary: true })).extensions,
  ];
  const paths = found.filter(({ enabled }) => enabled).map(({ path }) => path);
  return [...new Set(paths)]
    .filter((path) => !isWithin(realPath(path), realPath(packagePath("src"))))
    .map((path) => ({ path, code: codeOf(path) }))
    .filter(({ code }) => /\.register(Provider|VirtualModel)\b/.test(code));
}

/** The text of a module, and of the modules beside it that it imports. */
function codeOf(entry: string): string {
  const files = new Set([entry]);
  let code = "";
  for (const wanted of files) {
    const stem = wanted.replace(/\.js$/, "");
    const file = [wanted, `${stem}.ts`, `${stem}.js`, `${stem}/index.ts`, `${stem}/index.js`].find(isFile);
    if (!file || files.size > MAX_FILES) continue;
    const text = readFileSync(file, "utf8");
    code += text;
    for (const [, path = ""] of text.matchAll(/(?:from|import\(?|require\() *["'](\.\.?\/[^"']+)/g)) {
      files.add(resolve(dirname(file), path));
    }
  }
  return code;
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}
