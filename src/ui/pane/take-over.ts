/** The panel's "take over": stops the run if it is going, and continues it as an interactive Pi in a pane. */
import { addAbortListener } from "node:events";
import { CHILD_ENV } from "../../core/protocol.ts";
import { piCommand } from "../../host/cli.ts";
import { serveRequests } from "../../process/requests.ts";
import type { Terminal } from "../../run/call.ts";
import type { CommandContext } from "../context.ts";
import { followUp } from "../sub.ts";
import { openPane, type Pane } from "./link.ts";

export async function takeOver(id: string, context: CommandContext): Promise<void> {
  const { paneCommand } = context.setups.current.settings;
  // The pane comes first, so that a run is not stopped for nothing.
  let unused: Pane | undefined = await openPane(paneCommand, true);
  const going = context.runs.running.find((run) => run.id === id);
  going?.stopForTakeOver();
  await going?.outcome;

  const terminal: Terminal = async ({ args, cwd, env }, config, services, signal) => {
    // Steps that run side by side get a pane each.
    const opening = unused ?? openPane(paneCommand, true);
    unused = undefined;
    const pane = await opening;
    const listener = addAbortListener(signal, () => pane.send({ isOver: true }));
    const requests = serveRequests(services, (toChild) => pane.send({ toChild }));
    pane.listen(({ fromChild }) => fromChild && requests.receive(fromChild));
    pane.send({
      run: { command: [...piCommand(), ...args], cwd, env: { ...process.env, ...env, [CHILD_ENV]: pane.folder } },
    });
    pane.send({ toChild: { hasGuards: true } });
    pane.send({ toChild: { config } });
    await pane.closed;
    requests.close();
    listener[Symbol.dispose]();
  };
  const { outcome } = followUp(id, "worked with it directly", context, terminal);
  void outcome.then(() => unused?.send({ isOver: true }));
}
