import {
  catchError,
  defer,
  EMPTY,
  filter,
  ignoreElements,
  merge,
  mergeMap,
  type Observable,
  raceWith,
  repeat,
  retry,
  subscribeOn,
  switchMap,
  take,
  tap,
  throwError,
  toArray,
} from 'rxjs';
import type { SubmitSpan } from '../../../operators/attempt/Telemetry.js';
import { sleep, steadyNow } from '../../../operators/support/timers.js';
import { toDraft, toNewExecution } from '../calls/draft.js';
import { parseSchedule } from '../calls/schedules.js';
import { catchUp } from '../calls/timing.js';
import type { EngineContext } from '../context/EngineContext.js';
import { storeRetryDelay } from '../context/retryDelay.js';
import type { StoreTrouble } from '../contract/Work.js';
import { decodeValue } from '../encoding/valueEncoding.js';
import type { DueSchedules, StoredSchedule, Tick } from '../store/parts/schedules.js';
import { undecodable } from '../store/sealed/Reads.js';
import type { Store } from '../store/Store.js';
import { hasPart } from '../store/storeParts.js';
import { Pauses } from './Pauses.js';

interface TracedTick {
  readonly write: Tick;
  /** It is not ended, and so not exported, if another worker wins the tick. */
  readonly span: SubmitSpan | undefined;
}

/** Each due schedule comes with its input, so one answer must not hold too many. */
const MAX_TICKS_AT_ONCE = 100;

/** A tick that is known has a timer. Looking only finds schedules that were set unheard, so it can be rare. */
const PERIODS_BETWEEN_LOOKS = 10;

/**
 * While subscribed, submits the executions of schedules as they come due. Every worker does so, and the store lets one
 * of them win each tick.
 */
export function ticks(
  context: EngineContext,
  period: number,
  report: (trouble: StoreTrouble) => void,
): Observable<never> {
  const { store, catalog, changes, announce, scheduler } = context;
  if (!hasPart(store, 'schedules')) return EMPTY;
  const longestRest = period * PERIODS_BETWEEN_LOOKS;
  const pauses = new Pauses(scheduler);
  let nextLook = 0;
  let hinted = false;

  const call = <T>(operation: keyof Store, make: () => Promise<T>): Observable<T> =>
    context.callWithDeadline(make).pipe(
      tap({
        error: (error: unknown) =>
          report({ type: 'storeFailed', at: scheduler.now(), operation, executionIds: [], error }),
      }),
    );

  const findDue = (): Observable<DueSchedules> => {
    hinted = false;
    const request = { sagas: catalog.names, except: pauses.current(), limit: MAX_TICKS_AT_ONCE };
    return call('dueSchedules', () => store.dueSchedules(request));
  };

  const passOver = ({ name }: StoredSchedule, error: unknown): Observable<never> => {
    pauses.begin(name);
    report({ type: 'tickFailed', at: scheduler.now(), schedule: name, executionIds: [], error });
    return EMPTY;
  };

  const tickAll = ({ due, now }: DueSchedules): Observable<unknown> =>
    merge(...due.map((it) => tickOf(context, it, now).pipe(catchError((error) => passOver(it, error))))).pipe(
      toArray(),
      filter((made) => made.length > 0),
      mergeMap((made) =>
        call('tickSchedules', () => store.tickSchedules(made.map(({ write }) => write))).pipe(
          tap({
            next: (answers) =>
              made.forEach(({ span }, index) => answers[index] === 'created' && span?.end({ type: 'fulfilled' })),
            error: (error: unknown) => made.forEach(({ span }) => span?.end({ type: 'failed', error })),
          }),
        ),
      ),
      tap((answers) => answers.includes('created') && announce({ type: 'claimable' })),
    );

  const round = defer(findDue).pipe(
    switchMap((found) => {
      const rest = found.due.length > 0 ? 0 : Math.min((found.nextAt ?? Infinity) - found.now, longestRest);
      nextLook = steadyNow(scheduler) + rest;
      return tickAll(found);
    }),
    retry({ delay: storeRetryDelay(context) }),
  );

  const hints = changes.pipe(
    filter((change) => change.type === 'scheduled'),
    tap(({ id }) => {
      hinted = true;
      pauses.end(id);
    }),
  );
  const rest = (): Observable<unknown> =>
    merge(sleep(hinted ? 0 : Math.max(nextLook - steadyNow(scheduler), 0), scheduler), hints).pipe(take(1));

  return merge(hints, round.pipe(repeat({ delay: rest }))).pipe(
    subscribeOn(scheduler),
    ignoreElements(),
    // Only a newer schema gets here. Claims meet it too, and end the worker in good order.
    catchError(() => EMPTY),
  );
}

/** The write for a due schedule. A schema that never answers must not hold up the others. */
function tickOf(context: EngineContext, schedule: StoredSchedule, now: number): Observable<TracedTick> {
  const { storeTimeout, scheduler } = context;
  const noAnswer = throwError(() => new Error(`The schema gave no answer within ${storeTimeout} ms`));
  return defer(async (): Promise<TracedTick> => {
    const sealed = undecodable(schedule);
    if (sealed) throw sealed;
    const { name, revision, saga, owner, nextAt: dueAt = now } = schedule;
    const { input, overlap, partition, priority, ...timing } = parseSchedule(schedule);
    const { scheduledAt, nextAt } = catchUp(timing, dueAt, now);
    const draft = await toDraft(context, saga, decodeValue(input), { owner, partition, priority });
    const span = context.telemetry?.submitting('tick', saga, draft.id);
    const { execution } = toNewExecution({ ...draft, scheduledAt, trace: span?.origin }, draft.at);
    return { write: { name, revision, nextAt, execution, unlessBusy: overlap === 'skip' }, span };
  }).pipe(raceWith(sleep(storeTimeout, scheduler).pipe(mergeMap(() => noAnswer))));
}
