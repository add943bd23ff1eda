/** How far a folder's roles are trusted, and what a role may not do without trust. */
import { isAbsolute } from "node:path";
import {
  type ExtensionContext,
  getAgentDir,
  hasTrustRequiringProjectResources,
  ProjectTrustStore,
} from "@earendil-works/pi-coding-agent";
import { piArguments } from "../host.ts";
import { isWithin, realPath, repositoryOf, userPath } from "../paths.ts";
import { userSettings } from "../settings.ts";
import type { Role, Sandbox } from "./role.ts";

export type Trust = "trusted" | "undecided" | "distrusted";

export const HOW_TO_TRUST = "Run /trust in that folder, or start Pi there with --approve.";

/** Call it as the session starts: files that appear later are not what Pi asked the user about. */
export function judgeTrust(ctx: ExtensionContext): (folder: string) => Trust {
  const cwd = realPath(ctx.cwd);
  const flag = piArguments().projectTrustOverride;
  // In a fresh clone with only .pi/agents, Pi sees nothing to ask about, and calls the project trusted.
  const decided = !ctx.isProjectTrusted() || flag !== undefined || hasTrustRequiringProjectResources(cwd);
  const session: Trust = ctx.isProjectTrusted() ? "trusted" : "distrusted";

  return (path) => {
    const folder = realPath(path);
    if (flag === false) return "distrusted";
    if (decided && folder === cwd) return session;
    // `--approve` reaches up to the repository's root, and no further: /tmp/.pi could be anybody's.
    if (flag && isWithin(cwd, folder) && isWithin(folder, repositoryOf(cwd) ?? cwd)) return "trusted";
    const saved = new ProjectTrustStore(getAgentDir()).getEntry(folder);
    const savedIsNearer = saved && saved.path !== cwd && isWithin(saved.path, cwd);
    if (decided && isWithin(folder, cwd) && !savedIsNearer) return session;
    if (saved) return saved.decision ? "trusted" : "distrusted";
    const policy = userSettings().defaultProjectTrust;
    return policy === "always" ? "trusted" : policy === "never" ? "distrusted" : "undecided";
  };
}

/** What a role from the untrusted `folder` asks for that needs trust: the key, and what it does. */
export function overreach(
  role: Role,
  folder: string,
  cwd: string,
  replaced?: Sandbox,
): [key: string, what: string] | undefined {
  const outside = (path: string): boolean => !isWithin(realPath(path), realPath(folder));
  if (role.extensions?.length) return ["extensions", "loads extensions"];
  if (role.skills?.filter(isAbsolute).some(outside)) return ["skills", "names a skill outside the project"];
  if (role.cwd && outside(userPath(role.cwd, cwd))) return ["cwd", "works outside the project"];
  if (replaced && !role.sandbox?.allowedDomains.every((domain) => replaced.allowedDomains.includes(domain))) {
    return ["sandbox", `${role.sandbox ? "widens" : "drops"} the sandbox of the role that it replaces`];
  }
  return undefined;
}
