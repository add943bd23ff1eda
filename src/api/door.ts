/** The code API's door to the pipeline. index.js finds it through `globalThis`. */
import { statSync } from "node:fs";
import { messageOf } from "../errors.ts";
import { userPath } from "../paths.ts";
import { listRoles } from "../roles/find.ts";
import type { Parent } from "../run/parent.ts";
import type { Run } from "../run/run.ts";
import { isRecord } from "../schema.ts";
import type { Handle, Result, RoleInfo, RunOptions, Status } from "./index.js";

export interface Door {
  listRoles(): RoleInfo[];
  /** Throws at options that are no call at all. */
  start(options: RunOptions): Handle;
}

export function openDoor(parent: Parent): Door {
  return {
    listRoles() {
      parent.look();
      return listRoles(parent.catalog, "program").map(({ name, description, tools }) => ({
        name,
        description,
        tools: [...tools],
      }));
    },

    start({ agent, task, cwd = ".", signal, onProgress }) {
      const inline = isRecord(agent) ? agent : undefined;
      if (typeof task !== "string" || !(inline || typeof agent === "string")) {
        throw new Error("`task` must be text, and `agent` a role's name or its keys.");
      }
      const base = userPath(cwd, parent.ctx.cwd);
      if (!statSync(base, { throwIfNoEntry: false })?.isDirectory())
        throw new Error(`\`cwd\`, ${base}, is not a directory.`);
      parent.look();
      const run = parent.start({
        agent: String(inline ? (inline.name ?? "inline") : agent),
        inline,
        task,
        cwd: base,
        signal,
        origin: "api",
      });
      if (onProgress) report(run, onProgress, parent);
      return {
        get status() {
          return statusOf(run);
        },
        result: run.outcome.then(
          ({ text, error, ...facts }): Result =>
            error ? { ...facts, ok: false, error, partial: text } : { ...facts, ok: true, text },
        ),
        send: (message) => void run.send(String(message)),
        stop: () => run.stop("its caller stopped it."),
      };
    },
  };
}

function statusOf(run: Run): Status {
  const { endedAt, error, state } = run.view;
  if (endedAt) return error ? "failed" : "done";
  return run.waiting || (state === "starting" && run.spending.length === 0) ? "queued" : "running";
}

function report(run: Run, onProgress: NonNullable<RunOptions["onProgress"]>, parent: Parent): void {
  let last = "";
  run.watch(() => {
    const { run: id, role, model, turns, usage, state } = run.view;
    if (last === `${turns} ${state}`) return;
    last = `${turns} ${state}`;
    // The caller's mistake must not reach the queue, which is what called this.
    void (async () => onProgress({ run: id, role, model, turns, usage, state, status: statusOf(run) }))().catch(
      (error) => parent.warn(`an onProgress callback failed: ${messageOf(error)}`),
    );
  });
}
