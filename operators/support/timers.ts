import { asyncScheduler, Observable, type SchedulerLike, Subscription } from 'rxjs';
import { currentZone } from './asyncContext.js';

/** The longest delay that a host timer takes; a longer one fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/**
 * The time for measuring spans, which setting the wall clock does not move. Only the difference of two readings means
 * anything. A scheduler with a clock of its own, such as a virtual one, is taken at its word.
 */
export function steadyNow(scheduler: SchedulerLike): number {
  if (scheduler.now !== asyncScheduler.now) return scheduler.now();
  // `TestScheduler.run` makes RxJS's own schedulers virtual too, which shows only in the time that they give.
  const before = Date.now();
  const now = scheduler.now();
  const after = Date.now();
  const isWallClock = Math.min(before, after) <= now && now <= Math.max(before, after);
  if (!isWallClock) return now;
  // zone.js's `fakeAsync` moves `Date` and leaves `performance` alone. A limiter may be used both in and out of it.
  return currentZone()?.get('FakeAsyncTestZoneSpec') ? now - Math.round(performance.timeOrigin) : performance.now();
}

/** Calls `callback` after `ms`, however long that is. `Infinity` sets no timer. */
export function after(ms: number, scheduler: SchedulerLike, callback: () => void): Subscription {
  if (ms === Infinity) return Subscription.EMPTY;
  let left = ms;
  return scheduler.schedule(
    function () {
      left -= LONGEST_TIMER;
      if (left > 0) this.schedule(undefined, Math.min(left, LONGEST_TIMER));
      else callback();
    },
    Math.min(left, LONGEST_TIMER),
  );
}

/** Like RxJS's `timer(ms)`, and safe for any length of time. */
export function sleep(ms: number, scheduler: SchedulerLike): Observable<void> {
  return new Observable<void>((subscriber) =>
    after(ms, scheduler, () => {
      subscriber.next();
      subscriber.complete();
    }),
  );
}
