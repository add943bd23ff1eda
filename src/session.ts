/** The wiring of one parent session: which of Pi's events goes where. */
import type {
  ExtensionAPI,
  ExtensionContext,
  NormalizedBuildSystemPromptOptions,
} from "@earendil-works/pi-coding-agent";
import { lazy } from "./lazy.ts";
import { OLLAMA } from "./ollama/provider.ts";
import { Parent, pipeline } from "./run/parent.ts";
import { anticipateCall } from "./tool/anticipate.ts";
import { offerTools } from "./tool/offer.ts";
import { addRoleList } from "./tool/subagent.ts";
import { type Commands, commands } from "./ui/commands.ts";
import { warn } from "./ui/output.ts";

const spill = lazy(() => import("./models/spill.ts"));

export interface Session {
  beforePrompt(prompt: NormalizedBuildSystemPromptOptions): void;
  commands: Commands;
  close(): Promise<void>;
}

export async function openSession(pi: ExtensionAPI, ctx: ExtensionContext): Promise<Session> {
  const parent = new Parent(pi, ctx, (text) => warn(ctx, text));
  const offer = offerTools(parent);
  offer();

  pi.on("message_update", (event) => anticipateCall(parent, event));
  // While the parent's server reads the prompt, this process has nothing else to do.
  pi.on("before_provider_request", () => void setTimeout(pipeline, 20).unref());
  pi.on("turn_end", () => parent.endTurn());
  pi.on("agent_end", (_event, { model }) => {
    if (model?.provider !== OLLAMA) return;
    void spill().then(async ({ spillNotice }) => parent.warn(...(await spillNotice(model))));
  });

  return {
    beforePrompt(prompt) {
      parent.look();
      const ours = offer();
      if (ours) addRoleList(parent, prompt);
    },
    commands: commands(parent),
    close: () => parent.close(),
  };
}
