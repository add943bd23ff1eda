// A parent and its children in the test's own process, on a world's files and scripted server. No process boots, so a
// test of anything that a child's command line or its ending decides needs `world.start` instead.

import { Standby } from "../../src/process/standby.ts";
import { listRoles } from "../../src/roles/find.ts";
import { judgeTrust } from "../../src/roles/trust.ts";
import { readOptions } from "../../src/run/options.ts";
import { fittedReply } from "../../src/run/reply.ts";
import { Runs } from "../../src/run/runs.ts";
import { openAccounts } from "../../src/session/accounts.ts";
import { createHost } from "../../src/session/host.ts";
import { linkTo } from "../../src/session/link.ts";
import { createSetups } from "../../src/session/setups.ts";
import { offeredOptions } from "../../src/tool/call-options.ts";
import { createCommands } from "../../src/ui/commands.ts";
import { deliverToUser } from "../../src/ui/sub.ts";
import { childFeatures, openSession } from "./child.ts";

/** `approve` is true for `--approve` and false for `--no-approve`. `trusted` is Pi's own verdict on the project. */
export async function openParent(
  world,
  { cwd = world.cwd, tools, approve, trusted = approve ?? true, boot = bootInProcess, guard, ui, hasUI = true } = {},
) {
  const { HOME, PI_CODING_AGENT_DIR, PI_OFFLINE, OLLAMA_HOST } = world.env;
  Object.assign(process.env, { HOME, PI_CODING_AGENT_DIR, PI_OFFLINE, OLLAMA_HOST });
  const notices = [];
  const parts = {};
  const extension = (pi) => {
    pi.on("session_start", (_event, ctx) => Object.assign(parts, { pi, ctx }));
    guard?.(pi);
  };
  const uiContext = {
    notify: (text) => notices.push(text),
    confirm: async () => false,
    select: async (_title, [preselected]) => preselected,
    setWidget() {},
    ...ui,
  };
  const session = await openSession({
    cwd,
    tools,
    trusted,
    extension,
    bindings: hasUI ? { uiContext, mode: "rpc" } : {},
  });

  const { pi, ctx } = parts;
  const link = linkTo(pi, ctx);
  const host = { ...createHost(link), trustOf: judgeTrust(cwd, trusted, approve) };
  const setups = createSetups(link, host);
  const runs = new Runs(host, new Standby(boot));
  const accounts = openAccounts(pi, ctx, host, setups);
  runs.onStart(accounts.keep);
  const context = { pi, ctx, host, runs, setups, panel: link };
  runs.onStart((run) => deliverToUser(run, context));
  const commands = createCommands(context);
  world.adopt({ quit: () => runs.close().then(() => session.dispose()) });

  const states = new Set();
  runs.onStart((run) => run.watch(() => states.add(run.view.state)));
  return {
    session,
    accounts,
    runs,
    setups,
    notices: () => notices,
    states: () => [...states].join("\n"),
    roles: () => listRoles(setups.load().catalog, "program").map(({ name }) => name),
    /** Makes the calls at once, and returns what the tool would. */
    delegate(...calls) {
      const setup = setups.load();
      const finish = (outcome) => ({
        text: fittedReply(outcome, setup.settings.maxReplyTokens),
        code: outcome.error?.code,
        isError: Boolean(outcome.error),
        usage: outcome.usage,
        details: outcome,
      });
      const asCall = ({ agent = "", task, ...others }) => ({
        agent,
        task,
        options: readOptions(others, offeredOptions(setup)),
        origin: "tool",
      });
      return Promise.all(calls.map((call) => runs.start(asCall(call), setup).outcome.then(finish)));
    },
    async command(line) {
      const [, name, args] = /^\/(\w+) ?(.*)/s.exec(line);
      const from = notices.length;
      await commands[name].run(args);
      return notices.slice(from).join("\n");
    },
  };
}

/** In place of a process: a Pi session with the child's features, whose events go through JSON as a process's do. */
export function bootInProcess({ cwd }) {
  const { promise: ended, resolve } = Promise.withResolvers();
  const parent = { inbox: [], hasGuards: false };
  let opening;
  return {
    ended,
    async start(config, onEvent, { judge, execute, filter, whatHasChanged }) {
      Object.assign(parent, { execute, filter, whatHasChanged });
      parent.judge = (call, signal) => judge(structuredClone(call), signal);
      const { model, thinking, role, task } = config;
      const child = {
        ...config,
        parent,
        project: { root: cwd, mayRead: () => true },
        prompt: `${role.body}\n${task}`,
      };
      opening = openSession({ cwd, tools: role.tools, model, thinking, extension: childFeatures(child) });
      const session = await opening;
      session.subscribe((event) => onEvent(JSON.parse(JSON.stringify(event))));
      await session.prompt(task);
    },
    send: ({ message, hasGuards }) => (hasGuards ? Object.assign(parent, { hasGuards }) : parent.inbox.push(message)),
    keepParentAlive() {},
    stop() {
      setImmediate(async () => {
        const session = await opening;
        await session?.abort();
        session?.dispose();
        resolve({ how: "was stopped", stderr: "" });
      });
    },
  };
}
