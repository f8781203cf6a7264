/** Clocks drift apart, so a reading is trusted for only this many milliseconds. */
const TRUSTED_FOR = 10_000;

/** How far the store's clock is ahead of this process's steady one: no less than `least`, and no more than `most`. */
export class StoreClock {
  least = -Infinity;
  most = Infinity;
  #since = -Infinity;

  isKnownAt(now: number): boolean {
    return now < this.#since + 2 * TRUSTED_FOR;
  }

  /** Hears that the store's clock showed `shown`, in whole milliseconds, during a call. Quick calls narrow the bounds. */
  note(shown: number, sentAt: number, answeredAt: number): void {
    const [least, most] = [shown - answeredAt, shown + 1 - sentAt];
    const afresh = answeredAt >= this.#since + TRUSTED_FOR || least > this.most || most < this.least;
    if (afresh) this.#since = answeredAt;
    this.least = afresh ? least : Math.max(least, this.least);
    this.most = afresh ? most : Math.min(most, this.most);
  }
}
