/** Registers the models that Ollama has, and keeps that list fresh. */
import { readFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { type ExtensionAPI, getAgentDir, type ProviderConfig } from "@earendil-works/pi-coding-agent";
import { lazy } from "../core/concurrency.ts";
import { NATIVE_OLLAMA, type OllamaModel } from "../core/native-ollama.ts";
import { ollamaSettings, userSettings } from "../core/settings.ts";
import { piArguments } from "../host/cli.ts";
import { ollamaUrl, ollamaVariable } from "./address.ts";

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
  const needed = flags.model ? !named || named === NATIVE_OLLAMA : user.defaultProvider === NATIVE_OLLAMA;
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

  // Pi refuses `--model id` if two providers with keys have that id.
  // So register without a key until `session_start`, and `--model` resolves to the user's provider.
  const givesWay = flags.model && !flags.provider && named !== NATIVE_OLLAMA && (await userMayHave(models));
  pi.registerProvider(NATIVE_OLLAMA, { ...config, models, apiKey: givesWay ? undefined : config.apiKey });
  pi.on("session_start", () => {
    if (givesWay) pi.registerProvider(NATIVE_OLLAMA, { ...config, models });
    started = true;
  });
}

/** A bare connection is far cheaper than a process's first `fetch` and the loading of the client. */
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

/** Whether the user may have a provider with one of these models. While extensions load, Pi does not say. */
async function userMayHave(models: OllamaModel[]): Promise<boolean> {
  if (models.length === 0) return false;
  const { readProviderExtensions } = await import("../host/provider-extensions.ts");
  const listed = await readFile(join(getAgentDir(), "models.json"), "utf8").catch(() => "");
  const texts = [listed, ...(await readProviderExtensions(process.cwd(), false)).map(({ code }) => code)];
  return texts.some((text) => /ollama|:11434/i.test(text) || models.some(({ id }) => text.includes(id)));
}
