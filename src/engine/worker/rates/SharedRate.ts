import {
  catchError,
  defer,
  EMPTY,
  exhaustMap,
  ignoreElements,
  Observable,
  of,
  repeat,
  retry,
  Subject,
  type Subscriber,
  tap,
} from 'rxjs';
import type { NamedRate } from '../../../../operators/saga/definition/NamedRate.js';
import type { Note } from '../../../../operators/saga/interpreter/Host.js';
import { steadyNow } from '../../../../operators/support/timers.js';
import type { EngineContext } from '../../context/EngineContext.js';
import { storeRetryDelay } from '../../context/retryDelay.js';
import type { StoredRate } from '../../store/Store.js';
import { parseLedger, START_WITHIN, type Verdict, visitLedger } from './ledger.js';
import { StoreClock } from './StoreClock.js';

/** An attempt that wants to start. */
interface Asker {
  readonly turn: number | undefined;
  readonly subscriber: Subscriber<Note | undefined>;
}

/** One worker's side of a rate. It has one call of the store open at a time, for all who have asked meanwhile. */
export class SharedRate {
  readonly #context: EngineContext;
  readonly #rate: NamedRate;
  readonly #holder = crypto.randomUUID().slice(0, 8);
  readonly #askers = new Set<Asker>();
  readonly #asked = new Subject<void>();
  readonly #clock = new StoreClock();
  #stored: StoredRate = { revision: 0, state: undefined };
  /** The starts that the store has allowed, until it has been told how many were made, and by when. */
  #made: { readonly count: number; readonly by: number } | undefined;

  constructor(context: EngineContext, rate: NamedRate) {
    this.#context = context;
    this.#rate = rate;
  }

  /** See `AskRate`. */
  ask(turn: number | undefined): Observable<Note | undefined> {
    return new Observable((subscriber) => {
      const asker = { turn, subscriber };
      this.#askers.add(asker);
      this.#asked.next();
      return () => this.#askers.delete(asker);
    });
  }

  /** While subscribed, answers those who ask. */
  serve(report: (error: unknown) => void): Observable<never> {
    const visits = defer(() => this.#visit()).pipe(
      tap({ error: report }),
      retry({ delay: storeRetryDelay(this.#context) }),
      repeat({ delay: () => (this.#askers.size > 0 || this.#made ? of(0) : EMPTY) }),
      // Only a newer schema gets here. Claims meet it too, and end the worker in good order.
      catchError(() => EMPTY),
    );
    return this.#asked.pipe(
      exhaustMap(() => visits),
      ignoreElements(),
    );
  }

  /** Decides by the ledger as it was last seen. That holds only if nobody has changed it since. */
  #visit(): Observable<unknown> {
    const { callWithDeadline, scheduler } = this.#context;
    const [clock, before, askers] = [this.#clock, this.#stored, [...this.#askers]];
    const [sentAt, now] = [steadyNow(scheduler), scheduler.now()];
    const { count = 0, by = 0 } = this.#made ?? {};
    const decision = clock.isKnownAt(sentAt)
      ? visitLedger(parseLedger(before.state), this.#rate, {
          holder: this.#holder,
          earliest: Math.floor(sentAt + clock.least),
          latest: Math.ceil(sentAt + clock.most),
          made: { count, by: Math.ceil(by + clock.most) },
          askers: askers.map(({ turn }) => (turn === undefined ? undefined : now - turn)),
        })
      : undefined;
    const after = decision && JSON.stringify(decision.ledger);
    const swap = { revision: before.revision, state: after === before.state ? undefined : after };

    return callWithDeadline((store) => store.swapRate(this.#rate.name, swap)).pipe(
      tap((answer) => {
        clock.note(answer.now, sentAt, steadyNow(scheduler));
        this.#stored = answer;
        const holds = swap.state === undefined ? answer.revision === before.revision : answer.swapped;
        if (decision && holds) this.#answer(askers, decision.verdicts, now, sentAt + START_WITHIN);
      }),
    );
  }

  /** One who was allowed to start, and hears of it after `startBy`, stays for the next visit. */
  #answer(askers: readonly Asker[], verdicts: readonly Verdict[], decidedAt: number, startBy: number): void {
    const { scheduler } = this.#context;
    let count = 0;
    for (const [index, { turn, subscriber }] of askers.entries()) {
      const verdict = verdicts[index] as Verdict;
      if (verdict !== 'start') {
        const at = decidedAt + verdict.wait;
        subscriber.next({ at, turn: verdict.newTurn ? at : (turn as number) });
      } else if (subscriber.closed || steadyNow(scheduler) > startBy) {
        continue;
      } else {
        count++;
        subscriber.next(undefined);
      }
      subscriber.complete();
    }
    this.#made = verdicts.includes('start') ? { count, by: steadyNow(scheduler) } : undefined;
  }
}
