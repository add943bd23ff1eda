/** Pi's session, narrowed to what a run may ask of it. A run can outlive the session, and Pi's `ctx` then throws. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { lazy, once } from "../core/concurrency.ts";
import { piArguments } from "../host/cli.ts";
import { isDisposed } from "../host/disposal.ts";
import { warn } from "../host/output.ts";
import { listGuards } from "../host/tool-call-handlers.ts";
import { judgeTrust } from "../roles/trust.ts";
import type { Host } from "../run/scope.ts";

const providerExtensions = lazy(() => import("../host/provider-extensions.ts"));
const guards = lazy(() => import("./guards.ts"));
const UNKNOWN_GUARD = "<unknown>";

export function createHost(ctx: ExtensionContext): Host {
  const shown = new Set<string>();
  const { cwd, modelRegistry, sessionManager } = ctx;
  const piTrusts = ctx.isProjectTrusted();
  const readExtensions = once(async () => (await providerExtensions()).readProviderExtensions(cwd, piTrusts));
  return {
    models: modelRegistry,
    session: sessionManager,
    parentModel: () => (isDisposed(ctx) ? {} : { model: ctx.model, thinking: ctx.thinkingLevel }),
    isParentIdle: () => isDisposed(ctx) || ctx.isIdle(),
    trustOf: judgeTrust(cwd, piTrusts, piArguments().projectTrustOverride),
    extensionsProviding: async (provider) =>
      (await providerExtensions()).pathsProviding(provider, await readExtensions()),
    guards() {
      try {
        return listGuards(ctx);
      } catch {
        return [UNKNOWN_GUARD]; // so each call goes to `judge`, which blocks it and says why
      }
    },
    judge: async (call, asker) => (await guards()).judgeInParent(ctx, call, asker),

    warn(...texts) {
      const news = texts.filter((text) => !shown.has(text));
      if (news.length === 0 || isDisposed(ctx)) return;
      for (const text of news) shown.add(text);
      warn(ctx, news.map((text) => `pi-subagent: ${text}`).join("\n"));
    },
  };
}
