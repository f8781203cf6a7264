import { mergeMap, type Observable, Subject } from 'rxjs';
import type { AskRate } from '../../../../operators/saga/interpreter/Host.js';
import type { EngineContext } from '../../context/EngineContext.js';
import { SharedRate } from './SharedRate.js';

/** The rates of one worker, which it shares with all others through the store. `ask` works while `serving` is subscribed. */
export function sharedRates(
  context: EngineContext,
  report: (error: unknown) => void,
): { readonly ask: AskRate; readonly serving: Observable<never> } {
  const rates = new Map<string, SharedRate>();
  const added = new Subject<SharedRate>();

  const ask: AskRate = (rate, turn) => {
    // Two versions of a saga may give one name different numbers. They count the same starts, each against its own.
    const key = `${rate.count}/${rate.per}/${rate.name}`;
    const shared = rates.get(key) ?? new SharedRate(context, rate);
    if (!rates.has(key)) added.next(shared);
    rates.set(key, shared);
    return shared.ask(turn);
  };

  return { ask, serving: added.pipe(mergeMap((shared) => shared.serve(report))) };
}
