import { Observable, type Subscription } from 'rxjs';
import { after, steadyNow } from '../../../operators/support/timers.js';
import type { EngineContext } from '../context/EngineContext.js';

/**
 * Emits when a parked or delayed execution has come due, so that it need not wait for the next poll. One alarm is
 * enough: the claim that it sets off tells when the next is due.
 */
export function dueWakes({ changes, scheduler }: EngineContext): Observable<void> {
  return new Observable((subscriber) => {
    let alarm: { readonly at: number; readonly timer: Subscription } | undefined;
    const ring = (): void => {
      alarm = undefined;
      subscriber.next();
    };

    const bringForward = (wakeIn = Infinity): void => {
      const at = steadyNow(scheduler) + wakeIn;
      if (at >= (alarm?.at ?? Infinity)) return;
      alarm?.timer.unsubscribe();
      alarm = { at, timer: after(Math.ceil(wakeIn), scheduler, ring) };
    };

    subscriber.add(changes.subscribe((change) => change.type === 'due' && bringForward(change.wakeIn)));
    return () => alarm?.timer.unsubscribe();
  });
}
