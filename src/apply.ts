/** The entry behind a reply's `Apply:` line. The scripts that earlier releases have stored name this file. */
import "./features/index.ts";
import { loadParts } from "./kernel/registry.ts";

export default async function runFromShell(): Promise<void> {
  for (const run of await loadParts(({ shellEntry }) => shellEntry)) await run();
}
