/** The "pi-subagent" key of Pi's settings. */
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { CONFIG_DIR_NAME, getAgentDir, SettingsManager } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";
import { extensionSource } from "./paths.ts";
import { isRecord, type Remark, RunKeys, readKeys, Text } from "./schema.ts";
import { fold } from "./text/names.ts";

const KEY = "pi-subagent";

export const SettingsSchema = Type.Partial(
  Type.Object({
    ...RunKeys,
    bundledRoles: Type.Union([Type.Boolean(), Type.Array(Text)], {
      default: true,
      description: "`false`, or the names of the bundled roles to keep",
    }),
    maxReplyTokens: Type.Integer({
      minimum: 100,
      default: 8000,
      description: "The most that one answer may add to the parent",
    }),
  }),
);

export interface Settings extends Static<typeof SettingsSchema> {
  maxTurns: number;
  maxReplyTokens: number;
  extensions: string[];
  problems: string[];
  /** A problem that no default can stand in for: the child would run on another model, or without a guard. */
  blocker?: string;
}

type PiSettings = ReturnType<SettingsManager["getGlobalSettings"]>;

/** The user's own settings.json, with nothing of a project's merged in. */
export function userSettings(): PiSettings {
  return SettingsManager.create(getAgentDir(), getAgentDir(), { projectTrusted: false }).getGlobalSettings();
}

export function readSettings(merged: PiSettings, user: PiSettings, cwd: string): Settings {
  const { values, remarks } = readOurKey(merged);
  const own = readOurKey(user).values;
  const describe = (remark: Remark): string => `settings.json, "${KEY}": ${remark.message}`;
  const blocker = remarks.find(({ key, meant }) => [KEY, "model", "extensions"].includes(meant ?? key));
  const base = isDeepStrictEqual(values.extensions, own.extensions) ? getAgentDir() : join(cwd, CONFIG_DIR_NAME);
  return {
    ...(Value.Default(SettingsSchema, values) as Settings),
    extensions: (values.extensions ?? []).map((source) => extensionSource(source, base)),
    problems: remarks.map(describe),
    blocker: blocker && describe(blocker),
  };
}

function readOurKey(settings: PiSettings): { values: Static<typeof SettingsSchema>; remarks: Remark[] } {
  const typed: unknown = Object.entries(settings).find(([key]) => fold(key) === fold(KEY))?.[1] ?? {};
  if (isRecord(typed)) return readKeys(SettingsSchema, typed);
  return { values: {}, remarks: [{ kind: "wrong", key: KEY, message: 'it must be a map, such as { "model": "…" }.' }] };
}
