import { from, Observable, type SchedulerLike, Subject, type Subscriber, Subscription } from 'rxjs';
import type { TraceTask } from '../attempt/Telemetry.js';
import { LimiterFullError } from '../line/LimiterFullError.js';
import { adapt, limitsOf, type MaxConcurrent, pausedForGoodError } from '../line/maxConcurrent.js';
import { RankedLine, type Standing } from '../line/RankedLine.js';
import { ActionLoop } from '../support/ActionLoop.js';
import { captureContext, runInContext } from '../support/asyncContext.js';
import { aDelay, check, finite } from '../support/check.js';
import { after, steadyNow } from '../support/timers.js';
import { Call } from './Call.js';
import { LimiterClearedError } from './errors.js';
import type { Holds } from './Holds.js';

/** How a limiter stands. */
export interface LimiterState {
  readonly running: number;
  readonly waiting: number;
  /** The limit, as it is now. */
  readonly maxConcurrent: number;
  /** Why nothing starts. `'rate'` and `'maxConcurrent'` show only while something waits. */
  readonly heldBy: 'pause' | 'breaker' | 'rate' | 'maxConcurrent' | undefined;
}

/**
 * The state of a limiter.
 *
 * RxJS takes a pipeline down one subscription at a time, oldest first. If a permit passed on as soon as it was free,
 * each waiter of that pipeline would be started just before its own turn to go. So a permit passes on only once the
 * notification that freed it has returned, or, if it was freed from outside, by a timer.
 */
export class Permits {
  readonly #line = new RankedLine<Call>(true);
  readonly #loop = new ActionLoop(false);
  readonly #holds: Holds;
  readonly #maxWaiting: number;
  readonly #scheduler: SchedulerLike;
  readonly #traceTask: TraceTask<undefined> | undefined;
  readonly #states = new Subject<LimiterState>();
  #published: LimiterState | undefined;
  #timer: { readonly dueAt: number; readonly subscription: Subscription } | undefined;
  /** Whether the loop was set off by an unsubscribe from outside. */
  #leaving = false;
  /** Why `maxConcurrent` will never allow another start. */
  #broken: { readonly error: unknown } | undefined;

  constructor(limit: MaxConcurrent, maxWaiting: number, holds: Holds, scheduler: SchedulerLike) {
    const { maxConcurrent, traceTask } = adapt<undefined>(limit, scheduler);
    this.#holds = holds;
    this.#maxWaiting = maxWaiting;
    this.#scheduler = scheduler;
    this.#traceTask = traceTask;

    const loop = this.#loop;
    const breakDown = (error: unknown): void => loop.run(() => (this.#broken = { error }));
    loop.poll(() => (this.waiting > 0 ? this.#refusal() : undefined)).subscribe(({ error }) => this.#refuseAll(error));
    loop.poll(() => this.#admit()).subscribe((call) => runInContext(call.context, () => this.#start(call)));
    loop.poll(() => this.#newState()).subscribe((state) => this.#states.next((this.#published = state)));
    limitsOf('createLimiter', maxConcurrent, () => breakDown(pausedForGoodError('createLimiter'))).subscribe({
      next: (value) => loop.run(() => (this.#line.limit = value)),
      error: breakDown,
    });
  }

  get running(): number {
    return this.#line.running;
  }

  get waiting(): number {
    return this.#line.waiting;
  }

  readonly state = new Observable<LimiterState>((subscriber) => {
    const context = captureContext();
    let latest: LimiterState | undefined;
    const tell = (state: LimiterState): void => {
      if (!isSameState(state, latest)) runInContext(context, () => subscriber.next((latest = state)));
    };
    subscriber.add(this.#states.subscribe(tell));
    subscriber.add(() => this.#leave());
    this.#loop.run(() => {
      this.#published = undefined;
      tell(this.#currentState());
    });
  });

  pause(ms: number): void {
    check('limiter.pause', 'the time', ms, finite(aDelay));
    this.#loop.run(() => this.#holds.pause(ms));
  }

  clear(): void {
    this.#loop.run(() => this.#refuseAll(new LimiterClearedError()));
  }

  /** Subscribes `subscriber` to `work` when its turn comes. */
  enter<T>(work: Observable<T>, subscriber: Subscriber<T>, standing: Standing): void {
    const refusal = this.#refusal();
    if (refusal) return subscriber.error(refusal.error);
    if (this.#isFull()) return subscriber.error(new LimiterFullError(this.#maxWaiting));
    const call = new Call(work, subscriber, this.#loop);
    this.#loop.run(() => {
      this.#line.join(call, standing, 'withLimiter', (error) => subscriber.error(error));
      subscriber.add(() => call.link && this.#leave(() => (call.hasSlot ? call.abort() : this.#line.remove(call))));
    });
  }

  /** Waiters for whom there is a permit are about to start, and do not count. */
  #isFull(): boolean {
    const { limit, running, waiting } = this.#line;
    return waiting >= this.#maxWaiting + Math.max(Math.min(limit - running, this.#holds.allowance()), 0);
  }

  /** What work gets now instead of waiting, if anything. */
  #refusal(): { readonly error: unknown } | undefined {
    const error = this.#holds.refusal();
    return this.#broken ?? (error && { error });
  }

  #refuseAll(error: unknown): void {
    const waiters = this.#line.list().filter((call) => !call.hasSlot);
    for (const call of waiters) this.#line.remove(call);
    // Unlike a loop, this reports a waiter whose teardown throws, and goes on to the next.
    from(waiters).subscribe(({ subscriber, context }) => runInContext(context, () => subscriber.error(error)));
  }

  /** Gives the call that may start, or else sees to it that the loop runs again when that may have changed. */
  #admit(): Call | undefined {
    const { limit, running, waiting } = this.#line;
    const wanted = waiting > 0 && running < limit;
    const hold = wanted || this.#states.observed ? this.#holds.current() : undefined;
    if (hold) return this.#wakeIn(hold.reason === 'rate' && waiting === 0 ? Infinity : hold.ms);
    return wanted && !this.#leaving ? this.#line.admit() : this.#wakeIn(wanted ? 0 : Infinity);
  }

  #start(call: Call): void {
    const tellHolds = this.#holds.start();
    const trace = this.#traceTask?.(undefined, 0);
    const span = trace?.attempt(1);
    call.start(this.#scheduler, (ending) => {
      this.#line.remove(call);
      span?.end(ending);
      trace?.end(ending);
      tellHolds(ending);
    });
  }

  #leave(change?: () => void): void {
    const outer = this.#leaving;
    this.#leaving = true;
    this.#loop.run(change);
    this.#leaving = outer;
  }

  /** Keeps one timer, for the earliest moment that was asked for. `Infinity` stops it. */
  #wakeIn(ms: number): undefined {
    const dueAt = ms === Infinity ? ms : steadyNow(this.#scheduler) + ms;
    if (ms < Infinity && this.#timer && this.#timer.dueAt <= dueAt) return;
    this.#timer?.subscription.unsubscribe();
    this.#timer = undefined;
    if (ms === Infinity) return;
    const subscription = new Subscription();
    this.#timer = { dueAt, subscription };
    subscription.add(after(ms, this.#scheduler, () => this.#loop.run(() => this.#wakeIn(Infinity))));
  }

  #newState(): LimiterState | undefined {
    const state = this.#states.observed ? this.#currentState() : undefined;
    return state && !isSameState(state, this.#published) ? state : undefined;
  }

  #currentState(): LimiterState {
    const { limit, running, waiting } = this.#line;
    const reason = this.#holds.current()?.reason;
    const forWaiters = waiting === 0 ? undefined : running >= limit ? 'maxConcurrent' : reason;
    return { running, waiting, maxConcurrent: limit, heldBy: reason && reason !== 'rate' ? reason : forWaiters };
  }
}

function isSameState(one: LimiterState, other: LimiterState | undefined): boolean {
  return Object.entries(one).every(([key, value]) => other?.[key as keyof LimiterState] === value);
}
