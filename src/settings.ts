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

const Count = Type.Integer({ minimum: 1 });
const ContextSize = Type.Integer({ minimum: 256 });
const ServerSchema = Type.Partial(Type.Object({ slots: Count, models: Count }));
const OllamaSchema = Type.Partial(
  Type.Object({
    host: Text,
    contextWindow: Type.Union([ContextSize, Type.Record(Type.String(), ContextSize)]),
    // A number is in seconds. As text without a unit, such as "-1", Ollama would refuse it.
    keepAlive: Type.Union([Type.Number(), Text]),
  }),
);
export type ServerLimits = Static<typeof ServerSchema>;
export type OllamaSettings = Static<typeof OllamaSchema>;

export const SettingsSchema = Type.Partial(
  Type.Object({
    ...RunKeys,
    aliases: Type.Record(Type.String(), Text, { description: "Names for models, so that a shared role runs on yours" }),
    bundledRoles: Type.Union([Type.Boolean(), Type.Array(Text)], {
      default: true,
      description: "`false`, or the names of the bundled roles to keep",
    }),
    maxReplyTokens: Type.Integer({
      minimum: 100,
      default: 8000,
      description: "The most that one answer may add to the parent",
    }),
    keepRunsDays: Type.Number({
      minimum: 0,
      description: "Days to keep each run's record, transcript and answer on disk",
    }),
    servers: Type.Record(Type.String(), ServerSchema, {
      description: "For each provider, `slots` and `models`: children at once, and models at once",
    }),
    ollama: Type.Union([OllamaSchema, Type.Boolean()], {
      description: "`{ host, contextWindow, keepAlive }`, or `false`. User settings only",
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

/** False if our provider is off. A project cannot set these, or it could send every prompt to a host of its choice. */
export function ollamaSettings(user: PiSettings): OllamaSettings | false {
  const { values, remarks } = readOurKey(user);
  const hostIsLost = remarks.some(({ key, meant }) => key === "ollama" && meant === "host");
  return values.ollama === false || hostIsLost ? false : isRecord(values.ollama) ? values.ollama : {};
}

export function readSettings(merged: PiSettings, user: PiSettings, cwd: string): Settings {
  const { values, remarks } = readOurKey(merged);
  const own = readOurKey(user).values;
  const describe = (remark: Remark): string => `settings.json, "${KEY}": ${remark.message}`;
  const blocker = remarks.find(({ key, meant }) => [KEY, "model", "extensions"].includes(meant ?? key));
  const problems = remarks.map(describe);
  if (!isDeepStrictEqual(values.ollama, own.ollama)) {
    problems.push(
      `\`ollama\` in a project's settings.json is ignored. Move it to ${join(getAgentDir(), "settings.json")}.`,
    );
  }
  const base = isDeepStrictEqual(values.extensions, own.extensions) ? getAgentDir() : join(cwd, CONFIG_DIR_NAME);
  return {
    ...(Value.Default(SettingsSchema, values) as Settings),
    extensions: (values.extensions ?? []).map((source) => extensionSource(source, base)),
    problems,
    blocker: blocker && describe(blocker),
  };
}

function readOurKey(settings: PiSettings): { values: Static<typeof SettingsSchema>; remarks: Remark[] } {
  const typed: unknown = Object.entries(settings).find(([key]) => fold(key) === fold(KEY))?.[1] ?? {};
  if (isRecord(typed)) return readKeys(SettingsSchema, typed);
  return { values: {}, remarks: [{ kind: "wrong", key: KEY, message: 'it must be a map, such as { "model": "…" }.' }] };
}
