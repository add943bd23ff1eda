/** The tools that a child has without any other extension, and what each can do. Trust and the sandbox go by this table. */

export type Access = "read" | "search" | "write" | "shell" | "ask";

export interface ToolSpec {
  name: string;
  /** `read` opens one path, and `search` everything below it. */
  access: Access;
  /** For a tool that this package adds to Pi's: its file in child/tools/. */
  file?: string;
}

export const CODE_SEARCH = "code_search";
export const ASK_PARENT = "ask_parent";
export const DELEGATION_TOOLS = ["subagent", "subagent_runs"];

export const TOOLS: ToolSpec[] = [
  { name: "read", access: "read" },
  { name: "grep", access: "search" },
  { name: "find", access: "search" },
  { name: "ls", access: "read" },
  { name: "git_diff", access: "search", file: "git-diff.ts" },
  { name: CODE_SEARCH, access: "search", file: "code-search.ts" },
  { name: ASK_PARENT, access: "ask", file: "ask-parent.ts" },
  { name: "bash", access: "shell" },
  { name: "powershell", access: "shell" },
  { name: "edit", access: "write" },
  { name: "write", access: "write" },
];

function toolsWith(...kinds: Access[]): string[] {
  return TOOLS.filter(({ access }) => kinds.includes(access)).map(({ name }) => name);
}

export const OWN_TOOLS = TOOLS.map(({ name }) => name);
export const READ_ONLY_TOOLS = toolsWith("read", "search", "ask");
export const SHELL_TOOLS = toolsWith("shell");
export const WRITE_TOOLS = toolsWith("write");

/** Undefined for another extension's tool. */
export function accessOf(tool: string): Access | undefined {
  return TOOLS.find(({ name }) => name === tool)?.access;
}

/** Whether an entry of a tool list, which may end in `*`, stands for the tool. */
export function covers(entry: string, tool: string): boolean {
  return entry.endsWith("*") ? tool.startsWith(entry.slice(0, -1)) : entry === tool;
}

/** Another extension's tool may write too. */
export function canWrite(tools: string[]): boolean {
  return tools.some((tool) => !READ_ONLY_TOOLS.includes(tool) && !DELEGATION_TOOLS.includes(tool));
}

export interface ToolRules {
  /** A tool must be in every one of these lists. */
  allow: string[][];
  deny: string[];
  readOnly: boolean;
}

/** In place of a tool's name in a guard: any file tool, on a path outside the project. It is OpenCode's name. */
export const OUTSIDE_PROJECT = "external_directory";

/** Limits a tool to some paths or commands. The last pattern that matches decides, and with none the call runs. */
export interface Guard {
  tool: string;
  patterns: { pattern: string; isAllowed: boolean }[];
}

export function permits({ allow, deny, readOnly }: ToolRules, tool: string): boolean {
  const isAllowed = allow.every((list) => list.some((entry) => covers(entry, tool)));
  const isDenied = deny.some((entry) => covers(entry, tool) || covers(tool, entry));
  return isAllowed && !isDenied && (!readOnly || READ_ONLY_TOOLS.includes(tool));
}
