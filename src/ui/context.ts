import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Runs } from "../run/runs.ts";
import type { Host, Setups } from "../run/scope.ts";

/** What the commands and the panel work with. */
export interface CommandContext {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  host: Host;
  runs: Runs;
  setups: Setups;
  /** `closePanel` is set while the panel is open. */
  panel: { closePanel?(): void };
}
