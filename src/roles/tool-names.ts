/** Pi's tools, and what other agents call theirs. */
import { normalizeName } from "../text/names.ts";

export const DEFAULT_TOOLS = ["read", "bash", "edit", "write"];
export const SEARCH_TOOLS = ["grep", "find", "ls"];

const EQUIVALENTS: [string[], string][] = [
  [["read"], "readfile view notebookread"],
  [["grep"], "textsearch searchfilecontent grepsearch"],
  [["find"], "glob filesearch"],
  [["ls"], "list listdir listdirectory"],
  [["read", ...SEARCH_TOOLS], "search codebase"],
  [["git_diff"], "changes"],
  [["edit"], "multiedit editfile replace patch applypatch"],
  [["write"], "writefile createfile"],
  [["edit", "write"], "editfiles"],
  [["bash"], "shell execute terminal runcommands runinterminal runshellcommand"],
  [["*"], "* all inherit"],
  [[], "none false"],
];

const WITHOUT_EQUIVALENT = `webfetch websearch web fetch todowrite todoread todo todos task agent runsubagent skill
  slashcommand notebookedit bashoutput killshell killbash exitplanmode enterplanmode askuserquestion question lsp
  taskcreate taskupdate tasklist taskget taskoutput taskstop sendmessage teamcreate teamdelete toolsearch codesearch
  listmcpresourcestool readmcpresourcetool usages diagnostics githubrepo github vscode vscodeapi extensions new think
  findtestfiles searchresults opensimplebrowser runtasks runtests runnotebooks testfailure terminallastcommand
  terminalselection browser playwright memory`.split(/\s+/);

/** Pi's tools for another agent's, such as `Glob` or `search/codebase`. */
export function equivalents(name: string): string[] | undefined {
  const [group = "", member] = normalizeName(name).split("/");
  if (member && !/^(read|edit|search|execute|runcommands)$/.test(group)) return undefined;
  const wanted = member === undefined || member === "*" ? group : member;
  return EQUIVALENTS.find(([, names]) => names.split(" ").includes(wanted))?.[0];
}

/** Whether it is a well-known tool of another agent that Pi lacks. Copilot writes its tools as `set/tool`. */
export function isForeignTool(name: string): boolean {
  return WITHOUT_EQUIVALENT.includes(normalizeName(name)) || name.includes("/");
}
