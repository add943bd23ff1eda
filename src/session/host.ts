/** Pi's session, narrowed to what a run may ask of it. A run can outlive the session, and Pi's `ctx` then throws. */
import { lazy, once } from "../core/concurrency.ts";
import type { ReplacedTool } from "../core/protocol.ts";
import { TOOLS } from "../core/tools.ts";
import { piArguments } from "../host/cli.ts";
import { isDisposed } from "../host/disposal.ts";
import { warn } from "../host/output.ts";
import { findTool, listGuards } from "../host/tool-call-handlers.ts";
import { judgeTrust } from "../roles/trust.ts";
import type { Host } from "../run/scope.ts";
import type { Link } from "./link.ts";

const providerExtensions = lazy(() => import("../host/provider-extensions.ts"));
const guards = lazy(() => import("./guards.ts"));
const approval = lazy(() => import("./approval.ts"));
const lastRequest = lazy(() => import("../host/last-request.ts"));
const UNKNOWN_GUARD = "<unknown>";

export function createHost(link: Link): Host {
  const shown = new Set<string>();
  /** As last seen, for the time of a reload. */
  let replaced: ReplacedTool[] = [];
  const { cwd, modelRegistry, sessionManager } = link.ctx;
  const piTrusts = link.ctx.isProjectTrusted();
  const readExtensions = once(async () => (await providerExtensions()).readProviderExtensions(cwd, piTrusts));
  return {
    models: modelRegistry,
    session: sessionManager,
    parentModel: () => (isDisposed(link.ctx) ? {} : { model: link.ctx.model, thinking: link.ctx.thinkingLevel }),
    isParentIdle: () => isDisposed(link.ctx) || link.ctx.isIdle(),
    trustOf: judgeTrust(cwd, piTrusts, piArguments().projectTrustOverride),
    extensionsProviding: async (provider) =>
      (await providerExtensions()).pathsProviding(provider, await readExtensions()),
    guards() {
      try {
        return listGuards(link.ctx);
      } catch {
        return [UNKNOWN_GUARD]; // so each call goes to `judge`, which blocks it and says why
      }
    },
    replacedTools() {
      if (isDisposed(link.ctx)) return replaced;
      replaced = link.pi.getAllTools().flatMap(({ name, description, parameters, promptGuidelines, sourceInfo }) => {
        if (sourceInfo.source === "builtin" || !TOOLS.some((tool) => tool.name === name && !tool.file)) return [];
        const { executionMode } = findTool(link.ctx, name) ?? {};
        return { name, description, parameters, promptGuidelines, executionMode, source: sourceInfo.path };
      });
      return replaced;
    },
    canExecute: (tool) => findTool(link.ctx, tool) !== undefined,
    execute: async (...call) => (await guards()).executeInParent(link, ...call),
    filter: async (...result) => (await guards()).filterInParent(link, ...result),
    reloaded: async () => link.reload?.over,
    async judge(call, asker) {
      return (await guards()).judgeInParent(link.ctx, call, asker, () => link.closePanel?.());
    },
    async askApproval(...question) {
      await link.reload?.over;
      return (await approval()).askUser(link, ...question);
    },
    conversationNow() {
      const [leaf, forced] = [sessionManager.getLeafId(), link.prompt?.forceSystemPrompt];
      const model = isDisposed(link.ctx) ? undefined : link.ctx.model?.id;
      return async () => {
        await link.reload?.over;
        return { model, cwd, messages: await (await lastRequest()).conversationAt(link.ctx, leaf, forced) };
      };
    },

    warn(...texts) {
      const news = texts.filter((text) => !shown.has(text));
      if (news.length === 0 || isDisposed(link.ctx)) return;
      for (const text of news) shown.add(text);
      warn(link.ctx, news.map((text) => `pi-subagent: ${text}`).join("\n"));
    },
  };
}
