/** `pane: true`. The rest of this folder is loaded only once a pane is wanted. */
import { lazy } from "../../core/concurrency.ts";
import { messageOf } from "../../core/errors.ts";
import type { Run } from "../../run/run.ts";
import type { CommandContext } from "../context.ts";

const transcriptPane = lazy(() => import("./transcript.ts"));

export function openPaneIfWanted(run: Run, context: CommandContext): void {
  let isOpened = run.wantsPane; // before a reload
  run.watch(() => {
    if (isOpened || !run.wantsPane) return;
    isOpened = true;
    transcriptPane()
      .then(({ showInPane }) => showInPane(run, context, false))
      .catch((error) => context.host.warn(messageOf(error)));
  });
}
