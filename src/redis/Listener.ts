import {
  asyncScheduler,
  defer,
  firstValueFrom,
  merge,
  type Observable,
  ReplaySubject,
  share,
  takeUntil,
  tap,
  timeout,
} from 'rxjs';
import { sleep } from '../../operators/support/timers.js';
import { fromTrigger } from '../../operators/support/trigger.js';
import type { Connection, Driver, StreamPosition } from './drivers.js';

/** How long after its time a blocking read may answer, before its connection is taken for dead. */
const ANSWER_TIME = 5_000;

/** One consumer's connection for blocking reads. It opens at the first wait, and closes when `closing` fires. */
export class Listener {
  readonly #driver: Driver;
  /** Shared by all waits, since Node warns of a signal with more than ten listeners. */
  readonly #closed = new ReplaySubject<void>(1);
  #connection: Connection | undefined;
  #read: Observable<unknown> | undefined;

  constructor(driver: Driver, closing: AbortSignal) {
    this.#driver = driver;
    closing.addEventListener('abort', () => {
      this.#closed.next();
      this.#disconnect();
    });
  }

  /** Resolves when there may be something after `positions`, after `ms`, or when `signal` or `closing` fires. */
  async wait(positions: readonly StreamPosition[], ms: number, signal: AbortSignal): Promise<void> {
    // An open read serves every wait: nothing that the group has yet to deliver lies before its positions.
    this.#read ??= this.#startRead(positions, ms);
    // Redis looks at its timeouts only ten times a second.
    await firstValueFrom(merge(fromTrigger(signal), this.#closed, sleep(ms, asyncScheduler), this.#read));
  }

  #startRead(positions: readonly StreamPosition[], ms: number): Observable<unknown> {
    return defer(() => (this.#connection ??= this.#driver.connect()).read(positions, Math.ceil(ms))).pipe(
      timeout(ms + ANSWER_TIME),
      tap({ next: () => (this.#read = undefined), error: () => this.#disconnect() }),
      takeUntil(this.#closed),
      share({ resetOnRefCountZero: false }),
    );
  }

  #disconnect(): void {
    this.#connection?.close();
    this.#connection = undefined;
    this.#read = undefined;
  }
}
