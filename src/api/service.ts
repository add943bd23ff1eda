/** One session's side of the code API. index.js finds it through `globalThis`. */
import { messageOf } from "../core/errors.ts";
import { isRecord } from "../core/schema.ts";
import { listRoles, toolsOf } from "../roles/find.ts";
import { readOptions } from "../run/options.ts";
import type { Run } from "../run/run.ts";
import type { Runs } from "../run/runs.ts";
import type { Host, Setups } from "../run/scope.ts";
import type { Handle, Result, RoleInfo, RunOptions, Status } from "./index.js";

export interface SubagentService {
  listRoles(): RoleInfo[];
  /** Throws if the options are not a call at all. */
  start(options: RunOptions): Handle;
}

export function createService(host: Host, runs: Runs, setups: Setups): SubagentService {
  return {
    listRoles() {
      const { catalog } = setups.load();
      return listRoles(catalog, "program").map((role) => ({
        name: role.name,
        description: role.description,
        tools: toolsOf(role, catalog),
      }));
    },

    start({ agent, task, signal, onProgress, session: _session, ...others }) {
      const inline = isRecord(agent) ? agent : undefined;
      if (typeof task !== "string" || !(inline || typeof agent === "string" || others.resume)) {
        throw new Error("`task` must be text, and `agent` a role's name or its keys.");
      }
      const name = String(inline ? (inline.name ?? "inline") : (agent ?? ""));
      const call = { agent: name, inline, task, options: readOptions(others), signal };
      const run = runs.start({ ...call, origin: "api" }, setups.load());
      if (onProgress) reportProgress(run, onProgress, host);
      return {
        get status() {
          return statusOf(run);
        },
        result: run.outcome.then(
          ({ text, error, isJson, ...facts }): Result =>
            error
              ? { ...facts, ok: false, error, partial: text }
              : { ...facts, ok: true, text, ...(isJson && { value: JSON.parse(text) }) },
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
  return run.waitReason || (state === "starting" && run.spending.length === 0) ? "queued" : "running";
}

function reportProgress(run: Run, onProgress: NonNullable<RunOptions["onProgress"]>, host: Host): void {
  let last = "";
  run.watch(async () => {
    const { run: id, role, model, turns, usage, state } = run.view;
    if (last === `${turns} ${state}`) return;
    last = `${turns} ${state}`;
    try {
      await onProgress({ run: id, role, model, turns, usage, state, status: statusOf(run) });
    } catch (error) {
      host.warn(`an onProgress callback failed: ${messageOf(error)}`);
    }
  });
}
