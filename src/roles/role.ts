/** What a role is: its keys, and what loading makes of them. */
import { type Static, Type } from "typebox";
import { RunKeys, Text } from "../schema.ts";

export const ToolList = Type.Union([Type.String(), Type.Array(Text), Type.Record(Type.String(), Type.Boolean())], {
  description: "Exactly these tools; `[]` is none",
});

const Step = Type.Object({ agent: Text, task: Type.Optional(Text) });
export type Step = Static<typeof Step>;

export interface Sandbox {
  allowedDomains: string[];
}

export const RoleSchema = Type.Partial(
  Type.Object({
    name: Type.String({ description: "What the parent calls it" }),
    description: Type.String({ description: "Its line in the parent's prompt, cut there at 160 characters" }),
    ...RunKeys,
    temperature: Type.Number({ minimum: 0, maximum: 2, description: "The sampling temperature" }),
    nudgeAfter: Type.Integer({ minimum: 1, description: "Turns after which the child is asked, once, to finish" }),
    tools: ToolList,
    grounded: Type.Boolean({ default: false, description: "`true`: each place that the answer cites is checked" }),
    skills: Type.Array(Text, { description: "Installed skills' names, or paths relative to the role's file" }),
    contextFiles: Type.Boolean({ default: true, description: "`false` leaves AGENTS.md out" }),
    invocation: Type.Enum(["both", "manual"], {
      default: "both",
      description: "`manual`: only the user can start it, and the parent is not told of it",
    }),
    background: Type.Boolean({
      default: false,
      description: "`true`: the call returns at once, and the answer arrives as a message",
    }),
    session: Type.Enum(["ephemeral", "persistent"], {
      default: "ephemeral",
      description: "`persistent`: the next call continues the same conversation",
    }),
    steps: Type.Array(Type.Union([Text, Step]), {
      description: "A chain: role names, or `{ agent, task }` with `{task}` and `{previous}` in the text",
    }),
    cwd: Type.String({ description: "The working directory, relative to the parent's" }),
    worktree: Type.Boolean({ default: false, description: "`true`: work in a git worktree of its own" }),
    sandbox: Type.Union([Type.Boolean(), Type.Object({ allowedDomains: Type.Optional(Type.Array(Text)) })], {
      default: false,
      description: "`true`, or `{ allowedDomains: [...] }`",
    }),
  }),
);

export interface Role extends Omit<Static<typeof RoleSchema>, "tools" | "steps" | "sandbox"> {
  name: string;
  description: string;
  body: string;
  /** Pi's names for them, with every restriction applied. */
  tools: string[];
  /** Whether the file says anything about tools. */
  limitsTools: boolean;
  steps?: Step[];
  sandbox?: Sandbox;
}

export interface Problem {
  /** Only with a warning does the role run. One that is off is as its author wants it. */
  severity: "error" | "warning" | "off";
  file: string;
  line?: number;
  message: string;
}

export function formatProblem({ file, line, message }: Problem): string {
  return `${file}${line ? `:${line}` : ""}: ${message}`;
}
