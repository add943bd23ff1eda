/** How a child searches: within its window and its guards. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isOwnExtension } from "../../core/paths.ts";
import { listGuards } from "../../host/tool-call-handlers.ts";
import type { ToolsChild } from "../child.ts";
import { mayShowIn } from "../may-show.ts";
import type { SearchOptions } from "./search.ts";

export function searchOptions(child: ToolsChild, ctx: ExtensionContext): SearchOptions {
  const { role, parent, worktree } = child;
  // Guards cannot be asked about every file, so an index might hold one that they forbid.
  const isGuarded =
    !parent || parent.hasGuards || Boolean(role?.guards?.length) || !listGuards(ctx).every(isOwnExtension);
  return { contextWindow: ctx.model?.contextWindow, mayShow: mayShowIn(child, ctx), maySave: !isGuarded && !worktree };
}
