// The ways to answer a question. Each opens on one folder of code, and then takes its questions in turn.
import { cpSync } from "node:fs";
import { borrowUserModels } from "../../integration/support/user-model.ts";
import { searchIn } from "../../src/features/search/search.ts";
import { ROOT } from "../../test/support/pi.ts";
import { qwenTokens } from "../../test/support/tokens.ts";
import { createWorld } from "../../test/support/world.ts";
import { CONTENDERS, installPeers } from "../bench/contenders.ts";
import type { Outcome } from "./score.ts";

export interface Answerer {
  /** Where it works. */
  root: string;
  ask(task: string): Promise<Omit<Outcome, "seconds">>;
  close(): Promise<void>;
}

export interface Setup {
  model: string;
  role: string;
  /** The text of a role file of the user's own. */
  roleText?: string;
  thinking?: string;
  timeout: number;
  /** The address of a private Ollama. Without it, the user's own models serve. */
  ollama?: string;
  /** With this, the model is the parent too, and has this extension, or `none`. */
  parent?: string;
  /** For a coding task: its test is the role's `check`. */
  check?: boolean;
}

export function searchAlone(root: string): Answerer {
  const search = searchIn({ root, mayRead: () => true });
  return { root, ask: async (task) => ({ text: (await search(task)).places.join("\n") }), close: async () => {} };
}

/** An empty project, with a home of its own in which the role runs on the model. */
export async function openWorld({ model, role, roleText, thinking, timeout, ollama, parent }: Setup) {
  const world = await createWorld();
  if (ollama) world.env.OLLAMA_HOST = ollama;
  else borrowUserModels(world);
  if (roleText) world.role(role, roleText);
  const roles = thinking ? { [role]: { thinking } } : undefined;
  world.settings({ model, timeout, roles }, parent ? await parentSettings(parent, model) : {});
  // By default this peer answers in the background, after the reply that is scored.
  if (parent === "pi-subagents") world.write("~/.pi/agent/extensions/subagent/config.json", { asyncByDefault: false });
  return world;
}

/** It works on a copy of the code. */
export async function throughPi(source: string, setup: Setup): Promise<Answerer> {
  const { role, parent } = setup;
  const world = await openWorld(setup);
  cpSync(source, world.cwd, { recursive: true, filter: (path) => !/\/(node_modules|\.git)$/.test(path) });

  const ask = async (task: string) => {
    const pi = world.start(["--no-session", ...(parent ? parentArguments(setup) : [])]);
    try {
      return await (parent ? askParent(pi, task, setup) : askChild(pi, task, role));
    } finally {
      await pi.quit();
    }
  };
  return { root: world.cwd, ask, close: () => world.close() };
}

/** A scripted parent makes the call, so that only the child is measured. */
export async function askChild(pi, task: string, agent: string) {
  const [{ text, code }] = await pi.delegate({ agent, task });
  if (["BAD_CALL", "ROLE_INVALID", "MODEL_NOT_FOUND", "AUTH_FAILED", "SERVER_UNREACHABLE"].includes(code)) {
    throw new Error(text); // these say nothing of the model, and every other question would end the same way
  }
  return { text, error: code, parentTokens: qwenTokens(text) };
}

async function parentSettings(extension: string, model: string) {
  const contender = CONTENDERS.find(({ name }) => name === extension);
  if (!contender && extension !== "none") throw new Error("--parent takes pi-subagent, pi-subagents or none.");
  if (contender && contender.source !== ROOT) await installPeers();
  // All get the same Ollama provider, and none is cut off by a slow prefill.
  const provider = contender?.source === ROOT ? [] : [`${ROOT}/extensions/pi-subagent-ollama/index.ts`];
  // The peer's own settings: its children get that provider too, and do not think, like our scout.
  const subagents = {
    defaultModel: model,
    defaultExtensions: provider,
    agentOverrides: { scout: { thinking: "off" } },
  };
  return { packages: contender ? [contender.source] : [], extensions: provider, httpIdleTimeoutMs: 0, subagents };
}

function parentArguments({ model, parent }: Setup): string[] {
  const tools = parent === "none" ? "read,grep,find,ls" : "read,grep,find,ls,subagent";
  return ["--model", model, "--thinking", "off", "--tools", tools];
}

async function askParent(pi, task: string, { parent, role, timeout }: Setup) {
  const how = parent === "none" ? "Search the project with your tools" : `Call the subagent tool with agent "${role}"`;
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    void pi.send({ type: "abort" });
  }, timeout * 1000);
  const results = await pi.prompt(`${how} to answer this, and then tell me the path: ${task}`);
  clearTimeout(timer);
  const replies = pi.messages("assistant");
  const { text, stopReason } = replies.at(-1);
  return {
    text,
    error: timedOut ? "TIMEOUT" : stopReason === "stop" ? undefined : stopReason,
    parentTokens: Math.max(...replies.map(({ usage }) => usage.totalTokens)),
    toolResults: results.map(({ toolName, text }) => `${toolName}: ${text.slice(0, 1000)}`),
  };
}
