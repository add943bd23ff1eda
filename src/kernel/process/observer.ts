/** How a stage takes part in a running child. */
import type { Services } from "../extension-points.ts";
import type { ChildConfig } from "../protocol.ts";
import type { ChildEvent } from "./event-reader.ts";
import type { Progress } from "./progress.ts";

export interface RunningChild {
  /** Changes the child's configuration. */
  update(changes: Partial<ChildConfig>): void;
  /** No time limit runs until `work` has settled, as while the user answers a dialog. */
  withoutTimeout<Result>(work: () => Promise<Result>): Promise<Result>;
}

export interface Observation {
  services?: Partial<Services>;
  onEvent?(event: ChildEvent, progress: Progress): void;
  onEnd?(): void;
}

/** Called just before the child gets its task. */
export type Observer = (child: RunningChild) => Observation;

export function startObservers(observers: Observer[], child: RunningChild): Required<Observation> {
  const all = observers.map((observer) => observer(child));
  return {
    services: Object.assign({}, ...all.map(({ services }) => services)),
    onEvent(event, progress) {
      for (const one of all) one.onEvent?.(event, progress);
    },
    onEnd() {
      for (const one of all) one.onEnd?.();
    },
  };
}
