/** The roles of one working directory: the places in order, who overrides whom, and who may run. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_DIR_NAME, getAgentDir } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../errors.ts";
import { ancestors, packagePath, realPath } from "../paths.ts";
import type { Settings } from "../settings.ts";
import { fold } from "../text/names.ts";
import { admit, type Entry, type Place, type Surroundings } from "./admit.ts";
import { checkChain } from "./chains.ts";
import { type DraftCache, discover } from "./discover.ts";
import type { Draft } from "./parse.ts";
import type { Problem } from "./role.ts";
import { HOW_TO_TRUST, type Trust } from "./trust.ts";

const MAX_ROLES = 1000;

export interface Catalog {
  /** By folded name, in a fixed order, so that the parent's prompt changes only when a role does. */
  entries: Map<string, Entry>;
  problems: Problem[];
}

export function userRolesFolder(): string {
  return join(getAgentDir(), "agents");
}

export function loadCatalog(around: Surroundings, trustOf: (folder: string) => Trust, cache: DraftCache): Catalog {
  const entries = new Map<string, Entry>();
  const problems: Problem[] = [];
  let count = 0;
  for (const place of places(around.cwd, trustOf, problems)) {
    const found = discover(place.path, cache, place.untrusted && realPath(place.untrusted));
    problems.push(...found.problems);
    if (place.scope !== "bundled") count += found.drafts.length;
    if (count > MAX_ROLES) {
      const message = `with this folder there are ${count} roles, and the limit is ${MAX_ROLES}. None of it is loaded.`;
      problems.push({ severity: "error", file: place.path, message });
      count -= found.drafts.length;
      continue;
    }
    const drafts = place.scope === "bundled" ? keepBundled(found.drafts, around.settings, problems) : found.drafts;
    for (const [key, [draft, ...twins]] of Map.groupBy(drafts, ({ name }) => fold(name))) {
      if (draft) entries.set(key, admit(withTwins(draft, twins), place, around, entries.get(key)));
    }
  }
  for (const entry of entries.values()) checkChain(entry, entries, around);
  const sorted = new Map([...entries].sort(([a], [b]) => (a < b ? -1 : 1)));
  return { entries: sorted, problems: [...problems, ...[...sorted.values()].flatMap((entry) => entry.problems)] };
}

function places(cwd: string, trustOf: (folder: string) => Trust, problems: Problem[]): Place[] {
  const projects = ancestors(cwd)
    .reverse()
    .flatMap((folder): Place[] => {
      const path = join(folder, CONFIG_DIR_NAME, "agents");
      if (!existsSync(path) || path === userRolesFolder()) return [];
      let why = `${folder} is not trusted. ${HOW_TO_TRUST}`;
      try {
        const trust = trustOf(folder);
        if (trust !== "distrusted")
          return [{ scope: "project", path, untrusted: trust === "trusted" ? undefined : folder }];
      } catch (error) {
        why = messageOf(error);
      }
      problems.push({ severity: "warning", file: path, message: `these roles are ignored: ${why}` });
      return [];
    });
  return [{ scope: "bundled", path: packagePath("agents") }, { scope: "user", path: userRolesFolder() }, ...projects];
}

function keepBundled(drafts: Draft[], { bundledRoles }: Settings, problems: Problem[]): Draft[] {
  if (!Array.isArray(bundledRoles)) return bundledRoles === false ? [] : drafts;
  const names = drafts.map(({ name }) => name);
  for (const name of bundledRoles.filter((kept) => !names.map(fold).includes(fold(kept)))) {
    const message = `\`bundledRoles\` names \`${name}\`, but the bundled roles are ${names.join(", ")}.`;
    problems.push({ severity: "warning", file: "settings.json", message });
  }
  return drafts.filter(({ name }) => bundledRoles.map(fold).includes(fold(name)));
}

/** Neither of two files with one name wins: the wrong one could have more power. */
function withTwins(draft: Draft, twins: Draft[]): Draft {
  if (twins.length === 0) return draft;
  const message = `${twins.map(({ file }) => file).join(" and ")} is also named \`${draft.name}\`. Rename or remove one.`;
  return { ...draft, problems: [...draft.problems, { severity: "error", file: draft.file, message }] };
}
