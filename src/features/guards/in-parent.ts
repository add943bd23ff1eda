/** Runs the parent's handlers and replaced tools for a child, and labels the dialogs that they open. */
import { addAbortListener } from "node:events";
import type { ExtensionContext, ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import { mutex } from "../../kernel/concurrency.ts";
import { messageOf } from "../../kernel/errors.ts";
import { isDisposed } from "../../kernel/host/disposal.ts";
import type { CallInput, ToolOutcome } from "../../kernel/protocol.ts";
import type { Link } from "../../kernel/session/link.ts";
import { printable } from "../../kernel/text/printable.ts";
import { askGuards, executeTool, filterResult } from "../tool-handlers/runner.ts";
import type { Ruling } from "./index.ts";

/** The run behind a call that the parent's guards judge. */
export interface Asker {
  /** Such as "worker (run 3f9c01ab)". */
  label: string;
  /** What the guards are given as the working directory. */
  cwd: string;
  signal: AbortSignal;
  /** Called if the user has to answer a dialog first. */
  onWait(): void;
}

const WIDGET = "pi-subagent-asks";
/** A guard that takes this long may have opened a dialog through a context that it kept from earlier. */
const SLOW_MS = 200;

/** Never rejects: if the guards cannot be asked, the call is blocked. One call is judged at a time, and so is one dialog shown. */
export async function judgeInParent(
  ctx: ExtensionContext,
  call: CallInput,
  asker: Asker,
  beforeDialog: () => void,
): Promise<Ruling> {
  const { signal, label, cwd } = asker;
  const aborted = Promise.withResolvers<never>();
  const listener = addAbortListener(signal, () => aborted.reject(signal.reason));
  aborted.promise.catch(() => {}); // it matters only to a guard that is still asking
  let waiting: NodeJS.Timeout | undefined;

  const judge = async (): Promise<Ruling> => {
    let isAnnounced = false;
    const announce = (): void => {
      if (isAnnounced || isDisposed(ctx) || !ctx.hasUI) return;
      isAnnounced = true;
      asker.onWait();
      ctx.ui.setWidget(WIDGET, [printable(`${label} asks to call ${call.toolName}:`)]);
    };
    const timer = setTimeout(announce, SLOW_MS);
    try {
      const onOpen = (): void => {
        beforeDialog();
        announce();
      };
      const ui = ctx.hasUI ? labelled(ctx.ui, asker, onOpen) : ctx.ui;
      const { block, reason, terminate } =
        (await Promise.race([askGuards(ctx, call, { ui, signal, cwd }), aborted.promise])) ?? {};
      return block ? { block, reason, terminate } : { input: call.input };
    } finally {
      clearTimeout(timer);
      if (isAnnounced && !isDisposed(ctx)) ctx.ui.setWidget(WIDGET, undefined);
    }
  };
  try {
    if (ctx.hasUI) waiting = setTimeout(asker.onWait, SLOW_MS);
    return await mutex(`dialog ${ctx.sessionManager.getSessionId()}`, judge, signal);
  } catch (error) {
    return { block: true, reason: `Not run, since the parent's guards could not judge the call: ${messageOf(error)}` };
  } finally {
    clearTimeout(waiting);
    listener[Symbol.dispose]();
  }
}

export function executeInParent(
  link: Link,
  call: CallInput,
  asker: Asker,
  onUpdate?: (partial: ToolOutcome) => void,
): Promise<ToolOutcome> {
  return executeTool(link.ctx, call, contextFor(link, asker), onUpdate);
}

export function filterInParent(link: Link, result: CallInput & ToolOutcome, asker: Asker): Promise<ToolOutcome> {
  return filterResult(link.ctx, result, contextFor(link, asker));
}

function contextFor(link: Link, asker: Asker): Partial<ExtensionContext> {
  const { ui, hasUI } = link.ctx;
  return { cwd: asker.cwd, signal: asker.signal, ui: hasUI ? labelled(ui, asker, () => link.closePanel?.()) : ui };
}

/** Each dialog says who is asking, and closes if the run is stopped. */
function labelled(ui: ExtensionUIContext, { label, signal }: Asker, onOpen: () => void): ExtensionUIContext {
  const titled = (title: string): string => {
    onOpen();
    return printable(`${label}: ${title}`);
  };
  const closing = <Options extends { signal?: AbortSignal }>(options?: Options): Options & { signal: AbortSignal } => ({
    ...(options as Options),
    signal: AbortSignal.any([signal, ...(options?.signal ? [options.signal] : [])]),
  });
  return {
    ...ui,
    select: (title, choices, options) => ui.select(titled(title), choices, closing(options)),
    confirm: (title, message, options) => ui.confirm(titled(title), message, closing(options)),
    input: (title, placeholder, options) => ui.input(titled(title), placeholder, closing(options)),
    editor: (title, prefill) => ui.editor(titled(title), prefill),
    custom(factory, options) {
      onOpen();
      return ui.custom((tui, theme, keys, done) => {
        addAbortListener(signal, () => done(undefined as never));
        return factory(tui, theme, keys, done);
      }, options);
    },
  };
}
