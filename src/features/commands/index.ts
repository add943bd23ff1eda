/** The commands /sub and /subagents. Other features add their subcommands. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { load } from "../../kernel/concurrency.ts";
import type { Feature, Part } from "../../kernel/feature.ts";
import type { Role } from "../../kernel/roles/role.ts";
import type { Details } from "../../kernel/run/details.ts";
import type { Session } from "../../kernel/session/open.ts";
import type { Entry } from "../../kernel/start.ts";
import type { Commands } from "./commands.ts";
import type { RowProvider } from "./row.ts";

declare module "../../kernel/extension-points.ts" {
  interface CallData {
    /** The task as it was typed, without its attachments. It stands for the task in the parent's conversation. */
    title?: string;
    /** What the user did, if that was not to ask. */
    action?: string;
  }
  interface Contributions {
    /** By the word after `/subagents`. The one named "" runs when there is no word. */
    subcommands?: Record<string, Subcommand>;
    /** By a flag of `/sub`: the values that it completes to. */
    flagValues?: Record<string, Part<(session: Session) => Completion[]>>;
    /** The models that a role names outside its `model` key. */
    modelsOf?(role: Role): string[];
    /** The texts to attach to a message for a running child. */
    attach?: Part<(message: string, session: Session) => string[]>;
    /** What it adds to the list of runs, and to the card of a run. */
    rows?: Part<RowProvider>;
    cardLines?: Part<(details: Details) => string[]>;
  }
}

export type Completion = [value: string, description?: string];

export interface Subcommand extends Part<SubcommandCode> {
  usage: string;
  about: string;
  /** It shows the problems of the roles and the settings itself. */
  reportsProblems?: true;
}

export interface SubcommandCode {
  /** `text` is all that follows the subcommand's name. */
  run(session: Session, text: string): Promise<void>;
  complete?(session: Session, text: string): Completion[];
  /** Whether `text` can run as it is, although no completion has that spelling. */
  isComplete?(session: Session, text: string): boolean;
}

const COMMANDS = {
  sub: "Run a role yourself: /sub <role> <task>. Or follow up: /sub <run> <message>",
  subagents: "Show the runs. /subagents help lists the other commands",
};

function registerCommands(pi: ExtensionAPI, entry: Entry): void {
  const commandsOf = async (session: Session): Promise<Commands> =>
    (await load(() => import("./commands.ts"))).createCommands(session);
  for (const name of ["sub", "subagents"] as const) {
    pi.registerCommand(name, {
      description: COMMANDS[name],
      async getArgumentCompletions(prefix) {
        const session = await entry.useIfOpen();
        return session ? (await commandsOf(session))[name].complete(prefix) : null;
      },
      handler: async (args, ctx) => (await commandsOf(await entry.use(ctx)))[name].run(args),
    });
  }
  pi.on("input", async ({ text, images }, ctx) => {
    const command = text.includes("/sub")
      ? (await load(() => import("./first-prompt.ts"))).commandBehindInput(text)
      : undefined;
    if (command?.name !== "sub" && command?.name !== "subagents") return { action: "continue" };
    try {
      await (await commandsOf(await entry.use(ctx)))[command.name].run(command.args, { text: command.input, images });
    } catch (error) {
      // If it were thrown, Pi would give the text to the parent, with all its tools.
      console.error(`pi-subagent: ${error}`);
      process.exitCode = 1;
    }
    return { action: "handled" };
  });
}

const feature: Feature = {
  name: "commands",
  needs: ["conversations", "records", "transcript"],
  subcommands: {
    roles: {
      usage: "[role]",
      about: "lists the roles, or shows one",
      reportsProblems: true,
      load: async () => (await import("./roles.ts")).rolesCommand,
    },
    edit: {
      usage: "<role>",
      about: "edits or creates a role",
      load: async () => (await import("./edit.ts")).editCommand,
    },
    stop: { usage: "<run>|all", about: "stops a run", load: async () => (await import("./stop.ts")).stopCommand },
    clean: { usage: "", about: "removes expired files", load: async () => (await import("./clean.ts")).cleanCommand },
  },
  onLoad: registerCommands,
  onFirstUse: { load: async () => (await import("./deliver.ts")).deliverUsersRuns },
};

export default feature;
