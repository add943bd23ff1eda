/** `/subagents clean`. */

import { show } from "../../kernel/host/output.ts";
import { loadParts } from "../../kernel/registry.ts";
import { prune } from "../records/prune.ts";
import type { SubcommandCode } from "./index.ts";

export const cleanCommand: SubcommandCode = {
  async run(session) {
    const { ctx, setups } = session;
    const storages = await loadParts(({ storage }) => storage);
    const cleaned = [];
    for (const { clean } of storages) if (clean) cleaned.push(await clean(session));
    const expired = prune({ cwd: ctx.cwd, keepDays: setups.current.settings.keepRunsDays }, storages);
    const counts = [expired, ...cleaned.map(({ removed }) => removed)]
      .flatMap(Object.entries)
      .map((count) => count.join(" "));
    await show(ctx, [`Removed: ${counts.join(", ")}.`, ...cleaned.flatMap(({ notes = [] }) => notes)].join("\n"));
  },
};
