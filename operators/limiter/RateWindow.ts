import { Fifo } from '../support/Fifo.js';

/** At most `count` starts in any span of `per` milliseconds. */
export interface Rate {
  readonly count: number;
  readonly per: number;
}

/** Remembers each start for `per` milliseconds. A fixed window would allow twice the rate around its edges. */
export class RateWindow {
  readonly #count: number;
  readonly #per: number;
  readonly #expiries = new Fifo<number>();

  constructor({ count, per }: Rate) {
    this.#count = count;
    this.#per = per;
  }

  /** How many may start at `now`. */
  allowance(now: number): number {
    while ((this.#expiries.first ?? Infinity) <= now) this.#expiries.shift();
    return this.#count - this.#expiries.size;
  }

  /** The milliseconds from `now` until a start is allowed. */
  delay(now: number): number {
    return this.allowance(now) > 0 ? 0 : (this.#expiries.first ?? now) - now;
  }

  /** Counts a start at `now` and gives 0, or else gives the milliseconds until one is allowed. */
  take(now: number): number {
    const delay = this.delay(now);
    if (delay === 0) this.#expiries.push(now + this.#per);
    return delay;
  }
}
