/** How a child searches: within its window and its guards. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { ToolsChild } from "../../kernel/child/child.ts";
import { isOwnExtension } from "../../kernel/paths.ts";
import { mayShowIn } from "../tool-handlers/may-show.ts";
import { listGuards } from "../tool-handlers/runner.ts";
import type { SearchOptions } from "./search.ts";

export function searchOptions(child: ToolsChild, ctx: ExtensionContext): SearchOptions {
  const { role, parent, hasGuards, workspace } = child;
  // Guards cannot be asked about every file, so an index might hold one that they forbid.
  const isGuarded =
    !parent || hasGuards || Boolean(role?.permissions?.length) || !listGuards(ctx).every(isOwnExtension);
  return { contextWindow: ctx.model?.contextWindow, mayShow: mayShowIn(child, ctx), maySave: !isGuarded && !workspace };
}
