/** `/subagents edit` and `/subagents model`. A bundled role is changed in a copy in the user's folder. */

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type ExtensionContext, getSelectListTheme, keyHint } from "@earendil-works/pi-coding-agent";
import { Container, SelectList, Text } from "@earendil-works/pi-tui";
import { modelName } from "../models/names.ts";
import { refresh, resolveModel } from "../models/resolve.ts";
import { isWithin, realPath } from "../paths.ts";
import type { Entry } from "../roles/admit.ts";
import { userRolesFolder } from "../roles/catalog.ts";
import { findEntry, noSuchRole } from "../roles/find.ts";
import { decode, slug } from "../roles/parse.ts";
import { forEditor, fromEditor, withModel } from "../roles/rewrite.ts";
import { formatProblem } from "../roles/role.ts";
import type { Parent } from "../run/parent.ts";
import { fold } from "../text/names.ts";
import { printable } from "../text/printable.ts";
import { show } from "./output.ts";

const NEW_ROLE =
  "---\ndescription: what it does, in a few words\ntools: read, grep, find, ls\n---\nWhat to do, when to stop, and the shape of the answer.\n";

interface RoleFile {
  name: string;
  path: string;
  text: string;
  exists: boolean;
}

function open(entry: Entry | undefined, typedName: string): RoleFile {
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

async function save(parent: Parent, { name, path, exists, text: old }: RoleFile, text: string): Promise<void> {
  const changedMeanwhile = exists && decode(readFileSync(path)) !== old;
  if (changedMeanwhile && !(await parent.ctx.ui.confirm("The file has changed", `Overwrite ${path}?`))) return;
  mkdirSync(dirname(path), { recursive: true });
  // A file of this name may hold a role of another name.
  writeFileSync(path, text, { flag: exists ? "w" : "wx" });
  parent.look("quietly");
  const problems = findEntry(parent.catalog, name)?.problems ?? [];
  await show(parent.ctx, [`Saved ${path}`, ...problems.map(formatProblem)].join("\n"));
}

export async function editRole(parent: Parent, name: string): Promise<void> {
  const { ctx } = parent;
  const file = open(parent.catalog.entries.get(fold(name)), name);
  if (!file.exists && existsSync(file.path)) throw new Error(`${file.path} holds another role. Choose another name.`);
  if (!ctx.hasUI) return file.exists ? show(ctx, file.path) : save(parent, file, file.text);
  const shown = forEditor(file.text);
  const edited = await ctx.ui.editor(printable(file.path), shown);
  if (edited === undefined || (file.exists && edited.trim() === shown.trim())) return;
  await save(parent, file, fromEditor(edited, file.text));
}

export async function pickModel(parent: Parent, name: string, typedModel?: string): Promise<void> {
  const { ctx } = parent;
  const entry = findEntry(parent.catalog, name);
  if (!entry) throw noSuchRole(parent.catalog, "user");
  if (!entry.role)
    throw new Error(`${entry.problems.map(formatProblem).join("\n")}\nUse /subagents edit ${entry.name}.`);
  const file = open(entry, name);
  if (typedModel) await resolveModel(typedModel, entry.role, parent.settings, ctx);
  else if (!ctx.hasUI) throw new Error("Without a UI, name the model: /subagents model <role> <model>.");
  const model = typedModel ?? (await chooseModel(ctx, entry.name));
  if (model) await save(parent, file, withModel(file.text, model));
}

async function chooseModel(ctx: ExtensionContext, role: string): Promise<string | undefined> {
  await refresh(ctx.modelRegistry);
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
