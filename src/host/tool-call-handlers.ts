/** Asks a session's `tool_call` handlers about a call without running the tool. Pi has no public way to do that. */
import {
  type Extension,
  type ExtensionContext,
  ExtensionRunner,
  type ToolCallEvent,
  type ToolCallEventResult,
} from "@earendil-works/pi-coding-agent";

type Runner = Pick<ExtensionRunner, "createContext" | "emitToolCall" | "emitContext"> & { extensions: Extension[] };
export type CallToJudge = Pick<ToolCallEvent, "toolName" | "toolCallId"> & { input: Record<string, unknown> };

/** Every method of a context first checks that its runner is active, and so gives that runner away. */
export function runnerOf(ctx: ExtensionContext): Runner {
  const prototype = ExtensionRunner.prototype as unknown as { assertActive(): void };
  const { assertActive } = prototype;
  let runner: Runner | undefined;
  prototype.assertActive = function (this: Runner): void {
    runner = this;
    assertActive.call(this);
  };
  try {
    ctx.isIdle();
  } finally {
    prototype.assertActive = assertActive;
  }
  if (!Array.isArray(runner?.extensions)) throw new Error("this release of Pi gives no way to them");
  return runner;
}

/** Pi's built-in handlers only wait for the session's own MCP servers, and judge nothing. */
function guardsOf({ extensions }: Runner): Extension[] {
  return extensions.filter(({ path, handlers }) => !path.startsWith("builtin:") && handlers.get("tool_call")?.length);
}

/** The paths of the extensions that have a handler. */
export function listGuards(ctx: ExtensionContext): string[] {
  return guardsOf(runnerOf(ctx)).map(({ resolvedPath }) => resolvedPath);
}

/** A handler may change `call.input`, and may throw. `overrides` replace parts of the context that the handlers get. */
export function askGuards(
  ctx: ExtensionContext,
  call: CallToJudge,
  overrides: Partial<ExtensionContext> = {},
): Promise<ToolCallEventResult | undefined> {
  const runner = runnerOf(ctx);
  const context = Object.defineProperties(runner.createContext(), Object.getOwnPropertyDescriptors(overrides));
  const view: Runner = Object.create(runner, {
    extensions: { value: guardsOf(runner) },
    createContext: { value: () => context },
  });
  return view.emitToolCall(Object.assign(call, { type: "tool_call" }) as ToolCallEvent);
}

/** Takes away the handlers of the extensions for whose path `isSilenced` holds. The rest of them goes on working. */
export function silenceGuards(ctx: ExtensionContext, isSilenced: (path: string) => boolean): void {
  for (const { resolvedPath, handlers } of guardsOf(runnerOf(ctx))) {
    if (isSilenced(resolvedPath)) handlers.delete("tool_call");
  }
}
