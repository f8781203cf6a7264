import { from, Observable, type SchedulerLike, type Subscriber, Subscription } from 'rxjs';
import { type AsyncContext, captureContext, runInContext } from '../support/asyncContext.js';
import { brand } from '../support/brand.js';
import { Fifo } from '../support/Fifo.js';
import { after, steadyNow } from '../support/timers.js';
import { ActionLoop } from '../support/ActionLoop.js';
import type { RateWindow } from './RateWindow.js';

/** Work was refused, because `maxWaiting` others were already waiting for the limiter. It was never subscribed. */
export class LimiterFullError extends Error {
  static {
    brand(this, 'LimiterFullError');
  }

  override readonly name = 'LimiterFullError';

  constructor(maxWaiting: number) {
    super(`The limiter is full: maxWaiting is ${maxWaiting}`);
  }
}

/** Work was waiting when its limiter was cleared. It was never subscribed. */
export class LimiterClearedError extends Error {
  static {
    brand(this, 'LimiterClearedError');
  }

  override readonly name = 'LimiterClearedError';

  constructor() {
    super('The limiter was cleared while this work was waiting');
  }
}

/** A limiter's options, checked. */
export interface Limits {
  readonly maxConcurrent: number;
  readonly maxWaiting: number;
  readonly window: RateWindow | undefined;
  readonly scheduler: SchedulerLike;
}

interface Waiter {
  readonly work: Observable<unknown>;
  readonly subscriber: Subscriber<unknown>;
  readonly context: AsyncContext;
}

/**
 * The state of a limiter.
 *
 * RxJS takes a pipeline down one subscription at a time, oldest first. If a permit passed on as soon as it was free,
 * each waiter of that pipeline would be started just before its own turn to go. So a permit passes on only once the
 * notification that freed it has returned, or, if it was freed from outside, by a timer.
 */
export class Permits {
  readonly #limits: Limits;
  readonly #waiters = new Fifo<Waiter>();
  readonly #loop = new ActionLoop();
  #running = 0;
  #timer: Subscription | undefined;

  constructor(limits: Limits) {
    this.#limits = limits;
    this.#loop.poll(() => this.#admit()).subscribe((waiter) => runInContext(waiter.context, () => this.#start(waiter)));
  }

  get running(): number {
    return this.#running;
  }

  get waiting(): number {
    return this.#waiters.size;
  }

  clear(): void {
    const cleared: Waiter[] = [];
    for (let waiter; (waiter = this.#waiters.shift());) cleared.push(waiter);
    this.#stopTimer();
    const error = new LimiterClearedError();
    // Unlike a loop, this reports a waiter whose teardown throws, and goes on to the next.
    from(cleared).subscribe(({ subscriber, context }) => runInContext(context, () => subscriber.error(error)));
  }

  /** Subscribes `subscriber` to `work` when its turn comes. */
  enter<T>(work: Observable<T>, subscriber: Subscriber<T>): void {
    if (this.#isFull()) return subscriber.error(new LimiterFullError(this.#limits.maxWaiting));
    const place = this.#waiters.push({ work, subscriber, context: captureContext() });
    subscriber.add(() => {
      this.#waiters.remove(place);
      if (this.waiting === 0) this.#stopTimer();
    });
    this.#loop.run();
  }

  /** Waiters for whom there is a permit are about to start, and do not count. */
  #isFull(): boolean {
    const { maxConcurrent, maxWaiting, window, scheduler } = this.#limits;
    const permits = Math.min(maxConcurrent - this.#running, window?.allowance(steadyNow(scheduler)) ?? Infinity);
    return this.waiting >= maxWaiting + permits;
  }

  #admit(): Waiter | undefined {
    const { maxConcurrent, window, scheduler } = this.#limits;
    if (this.waiting === 0) return this.#stopTimer();
    if (this.#running >= maxConcurrent) return undefined;
    const delay = window?.take(steadyNow(scheduler)) ?? 0;
    return delay > 0 ? this.#admitAfter(delay) : this.#waiters.shift();
  }

  #start({ work, subscriber }: Waiter): void {
    const loop = this.#loop;
    let holdsPermit = true;
    const free = (): void => {
      this.#running--;
      holdsPermit = false;
    };
    // The permit is free before the subscriber hears, so that what it subscribes next is not refused.
    const end = (notify: () => void): void =>
      loop.run(() => {
        free();
        notify();
      });

    this.#running++;
    new Observable<unknown>((inner) => {
      // Linked before `work` is subscribed, so that synchronous work stops when its subscriber leaves.
      subscriber.add(inner);
      subscriber.add(() => {
        if (!holdsPermit) return;
        free();
        if (this.waiting > 0) this.#admitAfter(0);
      });
      work.subscribe(inner);
    }).subscribe({
      next: (value) => loop.run(() => subscriber.next(value)),
      error: (error: unknown) => end(() => subscriber.error(error)),
      complete: () => end(() => subscriber.complete()),
    });
  }

  /** A timer that is already set is never too late: it is due at once, or when the rate next allows a start. */
  #admitAfter(ms: number): undefined {
    if (this.#timer) return;
    this.#timer = new Subscription();
    this.#timer.add(after(ms, this.#limits.scheduler, () => this.#loop.run(() => this.#stopTimer())));
  }

  #stopTimer(): undefined {
    this.#timer?.unsubscribe();
    this.#timer = undefined;
  }
}
