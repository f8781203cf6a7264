import type { SchedulerLike } from 'rxjs';
import { steadyNow } from '../../../operators/support/timers.js';

const FIRST = 1_000;
const LONGEST = 5 * 60_000;

/** What a worker leaves to others for now, each time for twice as long. */
export class CoolOffs {
  readonly #scheduler: SchedulerLike;
  readonly #coolOffs = new Map<string, { readonly length: number; readonly until: number }>();

  constructor(scheduler: SchedulerLike) {
    this.#scheduler = scheduler;
  }

  begin(id: string): void {
    const last = this.#coolOffs.get(id);
    const length = last ? Math.min(last.length * 2, LONGEST) : FIRST;
    this.#coolOffs.set(id, { length, until: steadyNow(this.#scheduler) + length });
  }

  end(id: string): void {
    this.#coolOffs.delete(id);
  }

  /** The ids that cool off now. One that has not come back for long is forgotten. */
  current(): string[] {
    const now = steadyNow(this.#scheduler);
    const ids: string[] = [];
    for (const [id, { until }] of this.#coolOffs) {
      if (now < until) ids.push(id);
      else if (now >= until + LONGEST) this.#coolOffs.delete(id);
    }
    return ids;
  }
}
