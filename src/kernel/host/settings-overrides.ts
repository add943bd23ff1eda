/**
 * Three of Pi's settings suit a cloud model and fail a local one. No flag or variable sets them for one process, so the
 * child overrides their getters. The user's settings.json is never touched.
 */

import { type ExtensionAPI, SettingsManager } from "@earendil-works/pi-coding-agent";
import { isBusy, isSharedContextFull } from "../text/server-errors.ts";

export function overridePiSettings(pi: ExtensionAPI): void {
  const settings = SettingsManager.prototype;
  const { getCompactionSettings, getRetrySettings } = settings;
  let window = 0;
  let busy = false;

  // Pi ends a request after five idle minutes, and a slow prefill takes longer. The parent has its own timers.
  settings.getHttpIdleTimeoutMs = () => 0;

  // Pi reserves 16,384 tokens and keeps 20,000, so that it can never compact a small window.
  settings.getCompactionSettings = function (this: SettingsManager, model) {
    const usual = getCompactionSettings.call(this, model);
    const quarter = Math.floor((window || Number.POSITIVE_INFINITY) / 4);
    return {
      ...usual,
      reserveTokens: Math.min(usual.reserveTokens, quarter),
      keepRecentTokens: Math.min(usual.keepRecentTokens, quarter),
    };
  };

  // Three retries are over in 14 seconds, and loading a large model takes minutes.
  settings.getRetrySettings = function (this: SettingsManager) {
    if (!busy) return getRetrySettings.call(this);
    return { enabled: true, maxRetries: Number.MAX_SAFE_INTEGER, baseDelayMs: 250, maxAgentDelayMs: 2000 };
  };

  pi.on("session_start", (_event, { model }) => {
    window = model?.contextWindow ?? 0;
  });
  pi.on("model_select", ({ model }) => {
    window = model.contextWindow;
  });
  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant")
      busy = [isBusy, isSharedContextFull].some((test) => test(message.errorMessage ?? ""));
  });
}
