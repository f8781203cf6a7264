import {
  catchError,
  concatMap,
  defer,
  EMPTY,
  from,
  ignoreElements,
  type Observable,
  repeat,
  subscribeOn,
  takeWhile,
  tap,
} from 'rxjs';
import type { Plan } from '../../../operators/saga/definition/Plan.js';
import { sleep, steadyNow } from '../../../operators/support/timers.js';
import { PRUNE_BATCH } from '../calls/prune.js';
import type { EngineContext } from '../context/EngineContext.js';

const BETWEEN_SWEEPS = 15 * 60_000;

/** A sweep rests this many times as long as its last batch took, which leaves most of the store to the executions. */
const REST_PER_BATCH = 4;

/** While subscribed, deletes the finished executions that are past their saga's `keep`: at once, and then now and again. */
export function sweeps(context: EngineContext, report: (error: unknown) => void): Observable<never> {
  const { catalog, callWithDeadline, scheduler } = context;
  const plans = catalog.newest.filter(({ keep }) => keep < Infinity);
  if (plans.length === 0) return EMPTY;

  const sweep = ({ name: saga, keep }: Plan): Observable<unknown> => {
    const filter = { saga, finishedBefore: scheduler.now() - keep };
    let began = 0;
    return defer(() => {
      began = steadyNow(scheduler);
      return callWithDeadline((store) => store.prune(filter, PRUNE_BATCH));
    }).pipe(
      repeat({ delay: () => sleep((steadyNow(scheduler) - began) * REST_PER_BATCH, scheduler) }),
      takeWhile((deleted) => deleted === PRUNE_BATCH),
      tap({ error: report }),
      // The next sweep tries again.
      catchError(() => EMPTY),
    );
  };

  return from(plans).pipe(
    concatMap(sweep),
    repeat({ delay: () => sleep(BETWEEN_SWEEPS, scheduler) }),
    subscribeOn(scheduler),
    ignoreElements(),
  );
}
