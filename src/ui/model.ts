/** `/subagents model`. It changes a file of the user's own, and for any other role the setting `roles`. */
import { readFileSync, writeFileSync } from "node:fs";
import { getSupportedThinkingLevels } from "@earendil-works/pi-ai";
import { agentPath, isWithin, realPath } from "../core/paths.ts";
import type { Role } from "../core/role.ts";
import { SETTINGS_KEY } from "../core/settings.ts";
import { show } from "../host/output.ts";
import { setUserSettings } from "../host/settings-file.ts";
import { examineModel, whyUnfit } from "../models/examine.ts";
import { type Choice, modelName, refreshModels, resolveModel } from "../models/resolve.ts";
import { formatDiagnostic } from "../roles/diagnostics.ts";
import { findEntry, noSuchRole, toolsOf } from "../roles/find.ts";
import { userRolesFolder } from "../roles/folders.ts";
import { decode } from "../roles/parse.ts";
import { setKey } from "../roles/rewrite.ts";
import { type RoleEntry, runnableRole } from "../roles/validate.ts";
import { firstPromptTokens } from "../run/stages/fit.ts";
import type { CommandContext } from "./context.ts";
import { pick } from "./picker.ts";

const UNCHANGED = "leave it as it is";

export async function setModel(context: CommandContext, name: string, typed: string): Promise<void> {
  const { ctx, host, setups } = context;
  const { catalog } = setups.current;
  const entry = findEntry(catalog, name);
  if (!entry) throw noSuchRole(catalog, name, "user");
  if (!entry.role)
    throw new Error(`${entry.diagnostics.map(formatDiagnostic).join("\n")}\nUse /subagents edit ${entry.name}.`);
  if (!typed && !ctx.hasUI) throw new Error("Without a UI, name the model: /subagents model <role> <model>.");

  if (!typed) await refreshModels(host.models);
  const model =
    typed || (await pick(ctx, `Model for ${entry.name}`, ["inherit", ...host.models.getAvailable().map(modelName)]));
  if (!model) return;
  const choice = await requireFit(model, entry, entry.role, context);
  const levels =
    typed || model === "inherit" || !choice.model.reasoning ? [] : getSupportedThinkingLevels(choice.model);
  const level = levels.length > 0 ? await pick(ctx, `Thinking for ${entry.name}`, [UNCHANGED, ...levels]) : undefined;
  const thinking = level === UNCHANGED ? undefined : level;

  const file = await save(entry, { model, ...(thinking && { thinking }) });
  const winner = findEntry(setups.load({ isSilent: true }).catalog, entry.name)?.origins?.get("model")?.file;
  const what = `${model}${thinking ? `, with thinking ${thinking}` : ""}`;
  await show(
    ctx,
    winner && winner !== file
      ? `Saved ${what} for ${entry.name} in ${file}, but here the model in ${winner} wins.`
      : `${entry.name} now runs on ${what}. Saved in ${file}`,
  );
}

async function requireFit(
  name: string,
  entry: RoleEntry,
  role: Role,
  { host, setups }: CommandContext,
): Promise<Choice> {
  const { settings, catalog } = setups.current;
  const choice = await resolveModel(name, { ...role, isModelChosen: true }, settings, host);
  const tools = role.tools ?? (runnableRole(entry) ? toolsOf(role, catalog) : []);
  const tokens = firstPromptTokens({ body: role.body, tools }, "");
  // A server that is down now may be up by the next call.
  const examination = await examineModel(choice.model, host, tokens).catch(() => undefined);
  const why = examination && whyUnfit(examination, tools, tokens);
  if (why) throw new Error(`${name} cannot run ${entry.name}: ${why}`);
  return choice;
}

/** Returns the file that it has changed. */
async function save({ name, file, origins }: RoleEntry, keys: Record<string, string>): Promise<string> {
  const isOverridden = Object.keys(keys).some((key) => origins?.get(key)?.file === agentPath("settings.json"));
  const isOwnFile = /\.md$/i.test(file) && isWithin(realPath(file), realPath(userRolesFolder()));
  if (!isOwnFile || isOverridden) return setUserSettings([SETTINGS_KEY, "roles", name], keys);
  let text = decode(readFileSync(file));
  for (const [key, value] of Object.entries(keys)) text = setKey(text, key, value);
  writeFileSync(file, text);
  return file;
}
