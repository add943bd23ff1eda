/**
 * Three of Pi's settings suit a cloud model and fail a local one. No flag or variable sets them for one process, so the
 * child overrides their getters. The user's settings.json is never touched.
 */
import { type ExtensionAPI, SettingsManager } from "@earendil-works/pi-coding-agent";

const BUSY = /loading model|model is (still |currently )?loading|server (is )?busy|maximum pending|no slot/i;

export function overridePiSettings(pi: ExtensionAPI): void {
  const settings = SettingsManager.prototype;
  const { getCompactionSettings, getRetrySettings } = settings;

  // Five idle minutes end a request, and a slow prefill is longer. The parent's timers take its place.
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

  let window = 0;
  let busy = false;
  pi.on("session_start", (_event, ctx) => {
    window = ctx.model?.contextWindow ?? 0;
  });
  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") busy = BUSY.test(message.errorMessage ?? "");
  });
}
