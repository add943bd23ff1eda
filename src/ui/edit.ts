/** `/subagents edit` and `/subagents model`. A bundled role is changed in a copy in the user's folder. */

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type ExtensionContext, getSelectListTheme, keyHint } from "@earendil-works/pi-coding-agent";
import { Container, SelectList, Text } from "@earendil-works/pi-tui";
import { isWithin, realPath } from "../core/paths.ts";
import { show } from "../host/output.ts";
import { modelName, refreshModels, resolveModel } from "../models/resolve.ts";
import { userRolesFolder } from "../roles/catalog.ts";
import { findEntry, noSuchRole } from "../roles/find.ts";
import { decode, formatDiagnostic, slug } from "../roles/parse.ts";
import { forEditor, fromEditor, setKey } from "../roles/rewrite.ts";
import type { RoleEntry } from "../roles/validate.ts";
import type { Host, Setups } from "../run/scope.ts";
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
  const untrusted = entry?.place.untrusted;
  if (untrusted && !isWithin(realPath(entry.file), realPath(untrusted))) {
    throw new Error(`${entry.file} links out of a project that is not trusted.`);
  }
  const exists = entry !== undefined && entry.place.scope !== "bundled";
  const path = exists ? entry.file : join(userRolesFolder(), `${name}.md`);
  return { name, path, exists, text: entry ? decode(readFileSync(entry.file)) : NEW_ROLE };
}

/** `news` starts the message that the user gets, such as "Saved the role scout". */
async function save(ctx: ExtensionContext, setups: Setups, file: RoleFile, text: string, news: string): Promise<void> {
  const { name, path, exists } = file;
  const changedMeanwhile = exists && decode(readFileSync(path)) !== file.text;
  if (changedMeanwhile && !(await ctx.ui.confirm("The file has changed", `Overwrite ${path}?`))) return;
  mkdirSync(dirname(path), { recursive: true });
  // A file of this name may hold a role of another name.
  writeFileSync(path, text, { flag: exists ? "w" : "wx" });
  const diagnostics = findEntry(setups.load({ isSilent: true }).catalog, name)?.diagnostics ?? [];
  await show(ctx, [`${news} in ${path}`, ...diagnostics.map(formatDiagnostic)].join("\n"));
}

export async function editRole(ctx: ExtensionContext, setups: Setups, name: string): Promise<void> {
  const file = open(setups.current.catalog.entries.get(normalizeName(name)), name);
  const news = `Saved the role ${file.name}`;
  if (!file.exists && existsSync(file.path)) throw new Error(`${file.path} holds another role. Choose another name.`);
  if (!ctx.hasUI) return file.exists ? show(ctx, file.path) : save(ctx, setups, file, file.text, news);
  const shown = forEditor(file.text);
  const edited = await ctx.ui.editor(printable(file.path), shown);
  if (edited === undefined || (file.exists && edited.trim() === shown.trim())) return;
  await save(ctx, setups, file, fromEditor(edited, file.text), news);
}

export async function setModel(
  ctx: ExtensionContext,
  host: Host,
  setups: Setups,
  name: string,
  typed: string,
): Promise<void> {
  const { catalog, settings } = setups.current;
  const entry = findEntry(catalog, name);
  if (!entry) throw noSuchRole(catalog, name, "user");
  if (!entry.role)
    throw new Error(`${entry.diagnostics.map(formatDiagnostic).join("\n")}\nUse /subagents edit ${entry.name}.`);
  const file = open(entry, name);
  if (typed) await resolveModel(typed, entry.role, settings, host);
  else if (!ctx.hasUI) throw new Error("Without a UI, name the model: /subagents model <role> <model>.");
  const model = typed || (await chooseModel(ctx, entry.name));
  if (model)
    await save(ctx, setups, file, setKey(file.text, "model", model), `${entry.name} now runs on ${model}. Saved`);
}

async function chooseModel(ctx: ExtensionContext, role: string): Promise<string | undefined> {
  await refreshModels(ctx.modelRegistry);
  const names = ["inherit", ...ctx.modelRegistry.getAvailable().map(modelName)];
  if (ctx.mode !== "tui") return ctx.ui.select(`Model for ${role}`, names);
  // Pi's own `select` draws every option at once, and a provider can have hundreds.
  return ctx.ui.custom<string | undefined>((_tui, theme, _keys, done) => {
    const list = new SelectList(
      names.map((value) => ({ value, label: value })),
      12,
      getSelectListTheme(),
      { maxPrimaryColumnWidth: 80 },
    );
    list.onSelect = ({ value }) => done(value);
    list.onCancel = () => done(undefined);
    const box = new Container();
    const hints = `${keyHint("tui.select.confirm", "choose")}  ${keyHint("tui.select.cancel", "cancel")}`;
    for (const part of [new Text(theme.bold(`Model for ${role}`), 1, 0), list, new Text(hints, 1, 0)])
      box.addChild(part);
    return Object.assign(box, { handleInput: (data: string) => list.handleInput(data) });
  });
}
