import { BehaviorSubject, type SchedulerLike } from 'rxjs';
import type { Ending, TraceTask } from '../attempt/Telemetry.js';
import { steadyNow } from '../support/timers.js';
import {
  afterOverload,
  afterTime,
  afterWindow,
  type Bounds,
  initialState,
  type LimitState,
  leastLikely,
  mayMostFail,
  slotsOf,
  windowSize,
} from './limitLaw.js';

/** A window is judged when this share of its attempts has ended. The others count with their age. */
const ENOUGH_ENDED = 0.9;

/** Attempts this many times as old as the slowest that ended, and overtaken by a whole window, are another kind of work. */
const STRAGGLER = 4;
/** The share of attempts that fail is taken over about this many. */
const ATTEMPTS_REMEMBERED = 100;

interface Timed {
  readonly startedAt: number;
}

/** The attempts that are being measured. */
interface OpenWindow {
  readonly size: number;
  readonly running: Set<Timed>;
  readonly latencies: number[];
  started: number;
  used: number;
  /** How many attempts that started after all of these have ended. */
  overtaken: number;
}

/** Times the attempts of one subscription, gathers them into windows for the law, and emits the limits that it gives. */
export class LimitFinder {
  readonly limits: BehaviorSubject<number>;

  readonly #isOverload: (error: unknown) => boolean;
  readonly #scheduler: SchedulerLike;
  #state: LimitState;
  #window: OpenWindow;
  #tasks = 0;
  /** Counts overloads. Attempts that began before one say nothing of the limit that followed it. */
  #generation = 0;
  #lastEndedAt: number;
  /** Fading counts of the attempts that have ended, and of those that failed. */
  #ended = 0;
  #failed = 0;

  constructor(bounds: Bounds, isOverload: (error: unknown) => boolean, scheduler: SchedulerLike) {
    this.#isOverload = isOverload;
    this.#scheduler = scheduler;
    this.#state = initialState(bounds);
    this.#window = this.#openWindow();
    this.#lastEndedAt = scheduler.now();
    this.limits = new BehaviorSubject(slotsOf(this.#state));
  }

  /** Follows each task and its attempts, beside whatever already does. */
  follow<T>(other: TraceTask<T> | undefined): TraceTask<T> {
    return (task, waited) => {
      const trace = other?.(task, waited);
      this.#tasks++;
      return {
        attempt: (number) => {
          const span = trace?.attempt(number);
          const ended = this.#attemptStarted();
          return {
            around: (call) => (span ? span.around(call) : call()),
            end: (outcome) => {
              span?.end(outcome);
              ended(outcome);
            },
          };
        },
        end: (outcome) => {
          this.#tasks--;
          trace?.end(outcome);
        },
      };
    };
  }

  #attemptStarted(): (outcome: Ending) => void {
    const window = this.#window;
    // A retry keeps its slot, so it may start while more run than the limit allows. It says nothing of that limit.
    const generation = this.#tasks > slotsOf(this.#state) ? undefined : this.#generation;
    const attempt = { startedAt: steadyNow(this.#scheduler) };
    window.used = Math.max(window.used, this.#tasks);
    const isOfWindow = window.started < window.size;
    if (isOfWindow) {
      window.started++;
      window.running.add(attempt);
    }

    return (outcome) => {
      const measured = window.running.delete(attempt) && window === this.#window;
      this.#count(outcome);
      if (measured && outcome.type === 'fulfilled') window.latencies.push(this.#ageOf(attempt));
      if (generation === this.#generation && this.#showsOverload(outcome)) {
        this.#generation++;
        this.#adopt(afterOverload(this.#state));
      } else if (measured && window.started - window.running.size >= ENOUGH_ENDED * window.size) {
        this.#judge(window, window.running);
      } else if (
        !isOfWindow &&
        window === this.#window &&
        ++window.overtaken >= window.size &&
        this.#onlyStragglersRun(window)
      ) {
        this.#judge(window, []);
      }
      this.#probeIfDue();
    };
  }

  #showsOverload({ type, error }: Ending): boolean {
    try {
      return (type === 'failed' || type === 'abandoned') && this.#isOverload(error);
    } catch (fault) {
      this.limits.error(fault);
      return false;
    }
  }

  #count({ type }: Ending): void {
    if (type === 'aborted') return;
    const kept = 1 - 1 / ATTEMPTS_REMEMBERED;
    this.#ended = this.#ended * kept + 1;
    this.#failed = this.#failed * kept + (type === 'fulfilled' ? 0 : 1);
  }

  #onlyStragglersRun({ latencies, running }: OpenWindow): boolean {
    const slowest = latencies.reduce((most, ms) => Math.max(most, ms), 0);
    return [...running].every((attempt) => this.#ageOf(attempt) >= STRAGGLER * slowest);
  }

  #judge({ latencies, running, started, used }: OpenWindow, unfinished: Iterable<Timed>): void {
    if (latencies.length === 0) return this.#adopt(this.#state);
    const least = leastLikely(latencies);
    const ages = Array.from(unfinished, (attempt) => Math.max(this.#ageOf(attempt), least));
    const ended = started - running.size;
    const failing = 2 * latencies.length < ended || mayMostFail(this.#failed, this.#ended);
    this.#adopt(afterWindow(this.#state, { latencies: [...latencies, ...ages], used, failing }));
  }

  #probeIfDue(): void {
    const now = this.#scheduler.now();
    const state = afterTime(this.#state, this.#lastEndedAt, now);
    this.#lastEndedAt = now;
    if (state !== this.#state) this.#adopt(state);
  }

  #adopt(state: LimitState): void {
    const changed = slotsOf(state) !== slotsOf(this.#state);
    this.#state = state;
    this.#window = this.#openWindow();
    if (changed) this.limits.next(slotsOf(state));
  }

  #openWindow(): OpenWindow {
    return { size: windowSize(this.#state), running: new Set(), latencies: [], started: 0, used: 0, overtaken: 0 };
  }

  #ageOf({ startedAt }: Timed): number {
    return steadyNow(this.#scheduler) - startedAt;
  }
}
