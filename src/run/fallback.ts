/** The next model in a role's list is tried only if the one before was not to be had, and has done no work. */
import { clampThinkingLevel } from "@earendil-works/pi-ai";
import { Failure } from "../errors.ts";
import { modelName } from "../models/names.ts";
import { candidates, resolveModel } from "../models/resolve.ts";
import { oneLine } from "../text/printable.ts";
import { attempt } from "./attempt.ts";
import type { Job } from "./job.ts";

export async function tryModels(job: Job): Promise<string> {
  const { parent, role, run } = job;
  const names = candidates(role, parent.settings);
  const skipped: string[] = [];
  for (;;) {
    const name = names[skipped.length] ?? "inherit";
    const { turns } = run.progress;
    let resolved = false;
    try {
      run.update({ model: oneLine(name, 200) });
      const choice = await resolveModel(name, role, parent.settings, parent.ctx);
      resolved = true;
      const { model, thinking = parent.pi.getSettings().defaultThinkingLevel ?? "medium" } = choice;
      const level = model.reasoning ? clampThinkingLevel(model, thinking) : undefined;
      run.update({ model: modelName(model), thinking: level, contextWindow: model.contextWindow });
      const answer = await attempt({ ...job, ...choice });
      if (skipped.length > 0) run.notes.push(`[Answered by ${run.model}, in place of ${skipped.join(", ")}.]`);
      return answer;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const missing = !resolved || error.code === "MODEL_NOT_FOUND" || error.code === "SERVER_UNREACHABLE";
      const worked = run.progress.turns > turns || (resolved && run.progress.written !== "");
      if (!missing || worked || skipped.length + 1 === names.length) {
        if (skipped.length > 0) run.notes.push(`[Tried first: ${skipped.join(", ")}.]`);
        throw error;
      }
      skipped.push(`${run.model} (${error.code})`);
    }
  }
}
