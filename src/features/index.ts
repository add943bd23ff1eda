/** The one list of features. To remove one, delete its folder and its two lines here. */
import { registerFeatures } from "../kernel/registry.ts";
import api from "./api/index.ts";
import asRole from "./as-role/index.ts";
import assist from "./assist/index.ts";
import background from "./background/index.ts";
import chains from "./chains/index.ts";
import changes from "./changes/index.ts";
import checks from "./checks/index.ts";
import commands from "./commands/index.ts";
import context from "./context/index.ts";
import conversations from "./conversations/index.ts";
import doctor from "./doctor/index.ts";
import escalation from "./escalation/index.ts";
import fork from "./fork/index.ts";
import forms from "./forms/index.ts";
import git from "./git/index.ts";
import gitDiff from "./git-diff/index.ts";
import guards from "./guards/index.ts";
import logs from "./logs/index.ts";
import loops from "./loops/index.ts";
import mentions from "./mentions/index.ts";
import nudge from "./nudge/index.ts";
import otherTools from "./other-tools/index.ts";
import output from "./output/index.ts";
import panel from "./panel/index.ts";
import panes from "./panes/index.ts";
import questions from "./questions/index.ts";
import reads from "./reads/index.ts";
import records from "./records/index.ts";
import sandbox from "./sandbox/index.ts";
import search from "./search/index.ts";
import secrets from "./secrets/index.ts";
import servers from "./servers/index.ts";
import syntax from "./syntax/index.ts";
import toolHandlers from "./tool-handlers/index.ts";
import transcript from "./transcript/index.ts";
import undo from "./undo/index.ts";
import warmProcess from "./warm-process/index.ts";
import worktree from "./worktree/index.ts";

/** A role that has one of these keys is invalid without the key's feature. A missing sandbox must never mean no sandbox. */
const RESERVED_KEYS =
  "background check escalate fork grounded nudgeAfter output pane sandbox session steps worktree".split(" ");

registerFeatures(
  [
    api,
    asRole,
    assist,
    background,
    chains,
    changes,
    checks,
    commands,
    context,
    conversations,
    doctor,
    escalation,
    fork,
    forms,
    git,
    gitDiff,
    guards,
    logs,
    loops,
    mentions,
    nudge,
    otherTools,
    output,
    panel,
    panes,
    questions,
    reads,
    records,
    sandbox,
    search,
    secrets,
    servers,
    syntax,
    toolHandlers,
    transcript,
    undo,
    warmProcess,
    worktree,
  ],
  RESERVED_KEYS,
);
