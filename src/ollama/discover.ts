/** Registers the models that Ollama has, and keeps that list fresh. */
import { readFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { type ExtensionAPI, getAgentDir, type ProviderConfig } from "@earendil-works/pi-coding-agent";
import { piArguments } from "../host.ts";
import { lazy } from "../lazy.ts";
import { ollamaSettings, userSettings } from "../settings.ts";
import { ollamaUrl, ollamaVariable } from "./host.ts";
import { OLLAMA, type OllamaModel } from "./provider.ts";

/** A machine that is switched off never refuses a connection, and may hold up Pi's start only this long. */
const BRIEF_MS = 300;
const PATIENT_MS = 3000;

export async function registerInstalled(pi: ExtensionAPI, provider: ProviderConfig): Promise<void> {
  const user = userSettings();
  const settings = ollamaSettings(user);
  const baseUrl = settings && ollamaUrl(settings.host ?? ollamaVariable("OLLAMA_HOST"));
  if (!settings || !baseUrl) return;

  const lister = lazy(async () => (await import("./models.ts")).modelLister(baseUrl, settings));
  const list = async (signal: AbortSignal): Promise<OllamaModel[]> => (await lister())(signal);
  const flags = piArguments();
  const [named] = flags.provider ? [flags.provider] : (flags.model?.match(/^[^/]+(?=\/)/) ?? []);
  const needed = flags.model ? !named || named === OLLAMA : user.defaultProvider === OLLAMA;
  const isHere = /^https?:\/\/(127\.|localhost\b|\[::1\])/.test(baseUrl);
  // Most users of Pi run no Ollama, so its absence is no error.
  const absent = isHere && (await refuses(baseUrl));
  let models = absent ? [] : await list(AbortSignal.timeout(needed || isHere ? PATIENT_MS : BRIEF_MS)).catch(() => []);
  let started = false;
  const config: ProviderConfig = {
    ...provider,
    baseUrl,
    async refreshModels({ allowNetwork, signal }) {
      // Offline means no internet: Ollama is still there.
      if (allowNetwork || started) {
        models = await list(AbortSignal.any([signal, AbortSignal.timeout(PATIENT_MS)])).catch(() => models);
      }
      return models;
    },
  };

  // Pi refuses `--model id` if two providers with keys have that id. Without a key for now, ours gives way to the user's.
  const givesWay = flags.model && !flags.provider && named !== OLLAMA && (await userMayHave(models));
  pi.registerProvider(OLLAMA, { ...config, models, apiKey: givesWay ? undefined : config.apiKey });
  pi.on("session_start", () => {
    if (givesWay) pi.registerProvider(OLLAMA, { ...config, models });
    started = true;
  });
}

/** Far cheaper than the first `fetch` of a process, and the client that goes with it. */
function refuses(baseUrl: string): Promise<boolean> {
  const { hostname, port, protocol } = new URL(baseUrl);
  const socket = connect({
    host: hostname.replace(/[[\]]/g, ""),
    port: Number(port) || (protocol === "https:" ? 443 : 80),
    timeout: BRIEF_MS,
  });
  return new Promise<boolean>((resolve) => {
    socket
      .on("error", () => resolve(true))
      .on("connect", () => resolve(false))
      .on("timeout", () => resolve(false));
  }).finally(() => socket.destroy());
}

/** A factory cannot see other providers, so this looks where they are defined. */
async function userMayHave(models: OllamaModel[]): Promise<boolean> {
  if (models.length === 0) return false;
  const { readRegistrars } = await import("../registrars.ts");
  const listed = await readFile(join(getAgentDir(), "models.json"), "utf8").catch(() => "");
  const texts = [listed, ...(await readRegistrars(process.cwd(), false)).map(({ code }) => code)];
  return texts.some((text) => /ollama|:11434/i.test(text) || models.some(({ id }) => text.includes(id)));
}
