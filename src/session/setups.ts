/** Reads a session's settings, roles and tools into a `Setup`, and reports what is wrong with them. */
import {
  type ExtensionAPI,
  type ExtensionContext,
  hasTrustRequiringProjectResources,
} from "@earendil-works/pi-coding-agent";
import { isWithin, packagePath } from "../core/paths.ts";
import { settingsReader } from "../core/settings.ts";
import { loadCatalog } from "../roles/catalog.ts";
import type { ParseCache } from "../roles/discover.ts";
import { formatDiagnostic } from "../roles/parse.ts";
import type { Host, Setup, Setups } from "../run/scope.ts";

/** `shown` collects the warnings that the user has seen. */
export function createSetups(pi: ExtensionAPI, ctx: ExtensionContext, host: Host, shown: Set<string>): Setups {
  const { cwd } = ctx;
  // Pi calls a project without settings trusted, so a settings file that appears later does not count.
  const readSettings = settingsReader(cwd, ctx.isProjectTrusted() && hasTrustRequiringProjectResources(cwd));
  const cache: ParseCache = new Map();

  const read = (): Setup => {
    const piSettings = pi.getSettings();
    const active = pi.getActiveTools();
    const tools = pi.getAllTools().map(({ name, sourceInfo, exposure }) => ({
      name,
      source: sourceInfo.path,
      isUsable: active.includes(name) || exposure === "codemode" || exposure === "deferred",
    }));
    const skills = pi.getCommands().filter(({ source }) => source === "skill");
    const environment = { cwd, settings: readSettings(piSettings), tools };
    return Object.freeze({
      ...environment,
      catalog: loadCatalog(environment, host.trustOf, cache),
      skills: new Map(skills.map(({ name, sourceInfo }) => [name.slice("skill:".length), sourceInfo.path])),
      defaultThinking: piSettings.defaultThinkingLevel ?? "medium",
    });
  };

  const setups = {
    current: read(),
    load({ isSilent = false } = {}): Setup {
      setups.current = read();
      if (isSilent) for (const text of problemsOf(setups.current)) shown.add(text);
      else host.warn(...problemsOf(setups.current));
      return setups.current;
    },
  };
  host.warn(...problemsOf(setups.current));
  return setups;
}

function problemsOf({ settings, catalog }: Setup): string[] {
  // A bundled role that a read-only parent cannot use is no mistake of the user's.
  const diagnostics = catalog.diagnostics.filter(
    ({ file, severity }) => severity !== "off" && !isWithin(file, packagePath("agents")),
  );
  return [...new Set([...settings.problems, ...diagnostics.map(formatDiagnostic)])];
}
