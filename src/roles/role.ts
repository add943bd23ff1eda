/** What a role is: its keys, and what loading makes of them. */
import { type Static, Type } from "typebox";
import { RunKeys, Text } from "../schema.ts";

export const ToolList = Type.Union([Type.String(), Type.Array(Text), Type.Record(Type.String(), Type.Boolean())], {
  description: "Exactly these tools; `[]` is none",
});

export const RoleSchema = Type.Partial(
  Type.Object({
    name: Type.String({ description: "What the parent calls it" }),
    description: Type.String({ description: "Its line in the parent's prompt, cut there at 160 characters" }),
    ...RunKeys,
    temperature: Type.Number({ minimum: 0, maximum: 2, description: "The sampling temperature" }),
    tools: ToolList,
    skills: Type.Array(Text, { description: "Installed skills' names, or paths relative to the role's file" }),
    contextFiles: Type.Boolean({ default: true, description: "`false` leaves AGENTS.md out" }),
  }),
);

export interface Role extends Omit<Static<typeof RoleSchema>, "tools"> {
  name: string;
  description: string;
  body: string;
  /** Pi's names for them, with every restriction applied. */
  tools: string[];
  /** Whether the file says anything about tools. */
  limitsTools: boolean;
}

export interface Problem {
  /** An error keeps the role from running. */
  severity: "error" | "warning";
  file: string;
  line?: number;
  message: string;
}

export function formatProblem({ file, line, message }: Problem): string {
  return `${file}${line ? `:${line}` : ""}: ${message}`;
}
