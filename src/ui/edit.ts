/** `/subagents edit`. A bundled role is changed in a copy in the user's folder. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isWithin, realPath } from "../core/paths.ts";
import { show } from "../host/output.ts";
import { formatDiagnostic } from "../roles/diagnostics.ts";
import { CONFIG_FILE, INSTRUCTIONS_FILE } from "../roles/discover.ts";
import { findEntry } from "../roles/find.ts";
import { userRolesFolder } from "../roles/folders.ts";
import { decode, slug } from "../roles/parse.ts";
import { forEditor, fromEditor } from "../roles/rewrite.ts";
import type { RoleEntry } from "../roles/validate.ts";
import type { Setups } from "../run/scope.ts";
import { normalizeName } from "../text/names.ts";
import { printable } from "../text/printable.ts";

const NEW_ROLE =
  "---\ndescription: what it does, in a few words\ntools: read, grep, find, ls\n---\nWhat to do, when to stop, and the shape of the answer.\n";

interface RoleFile {
  name: string;
  path: string;
  text: string;
  exists: boolean;
}

function open(entry: RoleEntry | undefined, typedName: string): RoleFile {
  const name = entry?.name ?? typedName;
  if (!entry && (!name || slug(name) !== name)) throw new Error("A role's name is letters, digits and `-`.");
  const ownPath = join(userRolesFolder(), `${name}.md`);
  if (!entry) return { name, path: ownPath, exists: false, text: NEW_ROLE };
  const instructions = join(dirname(entry.file), INSTRUCTIONS_FILE);
  const file =
    basename(entry.file) === CONFIG_FILE && entry.role && existsSync(instructions) ? instructions : entry.file;
  const { untrusted, scope } = entry.place;
  if (untrusted && !isWithin(realPath(file), realPath(untrusted))) {
    throw new Error(`${file} links out of a project that is not trusted.`);
  }
  const exists = scope !== "bundled";
  return { name, path: exists ? file : ownPath, exists, text: decode(readFileSync(file)) };
}

async function save(ctx: ExtensionContext, setups: Setups, file: RoleFile, text: string): Promise<void> {
  const { name, path, exists } = file;
  const changedMeanwhile = exists && decode(readFileSync(path)) !== file.text;
  if (changedMeanwhile && !(await ctx.ui.confirm("The file has changed", `Overwrite ${path}?`))) return;
  mkdirSync(dirname(path), { recursive: true });
  // A file of this name may hold a role of another name.
  writeFileSync(path, text, { flag: exists ? "w" : "wx" });
  const diagnostics = findEntry(setups.load({ isSilent: true }).catalog, name)?.diagnostics ?? [];
  await show(ctx, [`Saved the role ${name} in ${path}`, ...diagnostics.map(formatDiagnostic)].join("\n"));
}

export async function editRole(ctx: ExtensionContext, setups: Setups, name: string): Promise<void> {
  const file = open(setups.current.catalog.entries.get(normalizeName(name)), name);
  if (!file.exists && existsSync(file.path)) throw new Error(`${file.path} holds another role. Choose another name.`);
  if (!ctx.hasUI) return file.exists ? show(ctx, file.path) : save(ctx, setups, file, file.text);
  const shown = forEditor(file.text);
  const edited = await ctx.ui.editor(printable(file.path), shown);
  if (edited === undefined || (file.exists && edited.trim() === shown.trim())) return;
  await save(ctx, setups, file, fromEditor(edited, file.text));
}
