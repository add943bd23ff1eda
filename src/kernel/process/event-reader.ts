/** The child's stdout → its events, whatever the chunks, and whatever else is printed there. */
import type { JsonAgentSessionEvent } from "@earendil-works/pi-coding-agent";

export type ChildEvent = JsonAgentSessionEvent;

const MAX_LINE = 32 * 1024 * 1024;
const START = '{"type":"';
/** These repeat the turn or the whole conversation, so they are dropped as they stream in. */
const REPEATS = /^\{"type":"(agent_end|turn_end)"/;

/** Returns a function that takes each chunk. It splits on LF only: U+2028 may stand inside an event. */
export function eventReader(onEvent: (event: ChildEvent) => void): (chunk: string) => void {
  let line = "";
  let dropping = false;
  return (chunk) => {
    for (const [index, part] of chunk.split("\n").entries()) {
      if (index > 0) {
        const event = dropping ? undefined : parse(line);
        [line, dropping] = ["", false];
        if (event) onEvent(event);
      }
      if (dropping) continue;
      const isStart = line.length < 32;
      line += part;
      dropping = line.length > MAX_LINE || (isStart && REPEATS.test(line));
      if (dropping) line = "";
    }
  };
}

/** Other output that lacks a newline ends up on the same line as the next event. */
function parse(line: string): ChildEvent | undefined {
  for (let at = line.indexOf(START), tries = 0; at >= 0 && tries < 4; at = line.indexOf(START, at + 1), tries++) {
    try {
      return JSON.parse(line.slice(at));
    } catch {
      // not an event: try the next start
    }
  }
  return undefined;
}
