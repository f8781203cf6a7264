import { Observable, type SchedulerLike } from 'rxjs';
import { ActionLoop } from '../../../operators/support/ActionLoop.js';
import { Fifo, type Link } from '../../../operators/support/Fifo.js';
import { YieldGuard } from '../../../operators/support/YieldGuard.js';

/** The most bytes of values that are on their way at once. */
export const BUDGET = 2 * 2 ** 20;
/** What the smallest call counts as. */
export const LIGHT = BUDGET / 1_024;
/** What the read of a long log counts as. */
export const HEAVY = BUDGET / 2;

interface Turn {
  readonly size: number;
  start: (() => void) | undefined;
  /** Set while it waits. */
  place: Link<Turn> | undefined;
}

/**
 * Lets calls of the store start in the order in which they came, as far as a budget of bytes allows. That bounds the
 * memory that their text takes, and the time for which making it can hold the event loop.
 */
export class Pacer {
  readonly #waiting = new Fifo<Turn>();
  readonly #guard: YieldGuard;
  #used = 0;
  #admitting = false;

  constructor(scheduler: SchedulerLike) {
    this.#guard = new YieldGuard(new ActionLoop(), scheduler);
  }

  /** Runs `work` in its turn, which lasts until its promise settles. */
  run<T>(size: number, work: () => Promise<T>): Promise<T> {
    const turn = turnOf(size);
    return new Promise((resolve) => this.#enter(turn, () => resolve(work().finally(() => this.#leave(turn)))));
  }

  /** Subscribes to `work` in its turn, which lasts as long as the subscription. */
  pace<T>(size: number, work: Observable<T>): Observable<T> {
    return new Observable<T>((subscriber) => {
      const turn = turnOf(size);
      this.#enter(turn, () => work.subscribe(subscriber));
      return () => this.#leave(turn);
    });
  }

  #enter(turn: Turn, start: () => void): void {
    turn.start = start;
    if (this.#waiting.size === 0 && this.#fits(turn)) this.#start(turn);
    else turn.place = this.#waiting.push(turn);
  }

  #start(turn: Turn): void {
    turn.place = undefined;
    this.#used += turn.size;
    turn.start?.();
  }

  #leave({ size, place }: Turn): void {
    if (place) this.#waiting.remove(place);
    else this.#used -= size;
    if (this.#admitting || !this.#fits(this.#waiting.first)) return;
    this.#admitting = true;
    this.#guard.afterYieldIfDue(() => {
      while (this.#fits(this.#waiting.first)) this.#start(this.#waiting.shift() as Turn);
      this.#admitting = false;
    });
  }

  #fits(turn: Turn | undefined): boolean {
    return turn !== undefined && this.#used + turn.size <= BUDGET;
  }
}

function turnOf(bytes: number): Turn {
  return { size: Math.min(Math.max(bytes, LIGHT), BUDGET), start: undefined, place: undefined };
}
