/** What a role is. A key's one entry here gives its type, its docs, how a chain passes it on, and whether it needs trust. */
import { isAbsolute } from "node:path";
import { type Static, Type } from "typebox";
import { RunKeys, Text, type ThinkingLevel } from "./schema.ts";
import type { Guard, ToolRules } from "./tools.ts";

/** What a key's schema can say beside its type, `description` and `default`. */
export interface KeyRules {
  /** A chain's value is a default for each step, or is added to each step's list. Otherwise the steps don't get it. */
  inChain?: "default" | "added";
  /** An untrusted project's role keeps every key of the user's role that it replaces, except these. Some have rules of their own. */
  untrustedMayReplace?: true;
  /** Says what the value does, if an untrusted project's role must not do that. */
  needsTrust?(value: never, isOutsideProject: (path: string) => boolean): string | false;
}

export const ToolList = Type.Union([Type.String(), Type.Array(Text), Type.Record(Type.String(), Type.Boolean())], {
  description: "Exactly these tools; `[]` is none",
  untrustedMayReplace: true,
});

const approve = Type.Optional(Type.Boolean());
const WrittenStep = [Text, Type.Object({ agent: Text, task: Type.Optional(Text), approve })] as const;
const ParallelSteps = Type.Object({ parallel: Type.Array(Type.Union([...WrittenStep])), approve });

export interface Step {
  agent: string;
  task?: string;
  /** The user sees the answer before this step, and says whether to go on. */
  approve?: boolean;
  /** Its place in the chain, from 0. Steps with the same place run side by side. */
  place: number;
}

const WorktreeOptions = Type.Partial(Type.Object({ link: Type.Array(Text), setup: Text }));
export type WorktreeOptions = Static<typeof WorktreeOptions>;

export const RoleSchema = Type.Partial(
  Type.Object({
    name: Type.String({ description: "What the parent calls it", untrustedMayReplace: true }),
    description: Type.String({
      description: "Its line in the parent's prompt, cut there at 160 characters",
      untrustedMayReplace: true,
    }),
    ...RunKeys,
    temperature: Type.Number({
      minimum: 0,
      maximum: 2,
      description: "The sampling temperature",
      inChain: "default",
      untrustedMayReplace: true,
    }),
    nudgeAfter: Type.Integer({
      minimum: 1,
      description: "Turns after which the child is asked, once, to finish",
      untrustedMayReplace: true,
      inChain: "default",
    }),
    tools: ToolList,
    grounded: Type.Boolean({
      default: false,
      description: "`true`: each place that the answer cites is checked",
      inChain: "default",
    }),
    skills: Type.Array(Text, {
      description: "Installed skills' names, paths relative to the role's file, or `true` for all",
      untrustedMayReplace: true,
      inChain: "added",
      needsTrust: (skills: string[], isOutside: (path: string) => boolean) =>
        skills.some((skill) => isAbsolute(skill) && isOutside(skill)) && "names a skill outside the project",
    }),
    contextFiles: Type.Boolean({ default: true, description: "`false` leaves AGENTS.md out", inChain: "default" }),
    invocation: Type.Enum(["both", "manual"], {
      default: "both",
      description: "`manual`: only the user can start it, and the parent is not told of it",
    }),
    background: Type.Boolean({
      default: false,
      description: "`true`: the call returns at once, and the answer arrives as a message",
    }),
    pane: Type.Boolean({
      default: false,
      description: "`true`: each run's transcript opens in a pane of tmux or zellij",
    }),
    session: Type.Enum(["ephemeral", "persistent"], {
      default: "ephemeral",
      description: "`persistent`: the next call continues the same conversation",
    }),
    fork: Type.Boolean({
      default: false,
      description: "`true`: the child starts from the parent's conversation",
      inChain: "default",
      untrustedMayReplace: true,
      needsTrust: () => "gets the parent's conversation",
    }),
    output: Type.Unknown({
      description: "A JSON Schema that the answer must fit, or a `.json` file that holds one",
      needsTrust: (output: unknown, isOutside: (path: string) => boolean) =>
        typeof output === "string" && isOutside(output) && "names a schema outside the project",
    }),
    steps: Type.Array(Type.Union([...WrittenStep, ParallelSteps]), {
      description: "A chain: role names, `{ agent, task, approve }`, or `{ parallel: [...] }`",
      untrustedMayReplace: true,
    }),
    cwd: Type.String({
      description: "The working directory, relative to the parent's",
      needsTrust: (cwd: string, isOutside: (path: string) => boolean) => isOutside(cwd) && "works outside the project",
    }),
    check: Type.String({
      description: "A shell command that must succeed before the child is done",
      needsTrust: () => "runs a `check` command",
    }),
    worktree: Type.Union([Type.Boolean(), WorktreeOptions], {
      default: false,
      description: "`true`, or `{ link: [...], setup }`: work in a copy of the project",
      needsTrust: (options: WorktreeOptions) => Boolean(options.setup) && "runs a `setup` command",
    }),
    sandbox: Type.Union([Type.Boolean(), Type.Object({ allowedDomains: Type.Optional(Type.Array(Text)) })], {
      default: false,
      description: "`true`, or `{ allowedDomains: [...] }`",
      untrustedMayReplace: true,
    }),
  }),
);

export type RoleValues = Static<typeof RoleSchema>;

export const KEY_RULES = Object.entries(RoleSchema.properties) as [keyof RoleValues, KeyRules][];

export interface Sandbox {
  allowedDomains: string[];
}

/** What every role has, once its file is read. */
export interface RoleKeys extends Omit<RoleValues, "tools" | "steps" | "sandbox"> {
  name: string;
  description: string;
  body: string;
  /** Whether the role, or a chain around it, says anything about tools. */
  limitsTools: boolean;
  /** Whether the role itself names the tools that it has. */
  listsTools?: boolean;
  guards?: Guard[];
  sandbox?: Sandbox;
  /** The user has chosen `model` for this role, so the alias `*` must not hide a mistake in it. */
  isModelChosen?: boolean;
  /** A step's own `thinking`, when its model is the chain's. It wins over a level in that model's name. */
  stepThinking?: ThinkingLevel;
}

/** A role that runs as one child. */
export interface Agent extends RoleKeys {
  steps?: undefined;
  /** Pi's names for the tools, with every restriction applied. */
  tools: string[];
}

/** A role that runs other roles in turn. It has no tools, and only limits those of its steps. */
export interface Chain extends RoleKeys {
  steps: Step[];
  tools?: undefined;
  toolLimits: ToolRules;
}

export type Role = Agent | Chain;
