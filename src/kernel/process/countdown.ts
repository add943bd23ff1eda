/** A time limit that stands still while the run waits for the user. */
export class Countdown {
  readonly #onEnd: () => void;
  #left: number;
  #since = 0;
  #timer?: NodeJS.Timeout;
  #pauses = 1;

  constructor(ms: number, onEnd: () => void) {
    this.#left = ms;
    this.#onEnd = onEnd;
    this.resume();
  }

  /** Pauses can overlap. A pause that is never resumed cancels the limit. */
  pause(): void {
    if (this.#pauses++ > 0) return;
    clearTimeout(this.#timer);
    this.#left -= performance.now() - this.#since;
  }

  resume(): void {
    if (--this.#pauses > 0) return;
    this.#since = performance.now();
    this.#timer = setTimeout(this.#onEnd, Math.max(0, this.#left));
  }
}
