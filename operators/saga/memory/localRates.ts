import { Observable, type SchedulerLike, type Subscriber, type Subscription } from 'rxjs';
import { type Rate, RateWindow } from '../../limiter/RateWindow.js';
import { Fifo } from '../../support/Fifo.js';
import { after, steadyNow } from '../../support/timers.js';
import type { AskRate } from '../interpreter/Host.js';

/** Keeps the rates of one subscription to `runSaga`. Nothing is parked there, so nobody is told to come back. */
export function localRates(scheduler: SchedulerLike): AskRate {
  const turns = new Map<string, Observable<undefined>>();
  return (rate) => {
    if (!turns.has(rate.name)) turns.set(rate.name, turnsAt(rate, scheduler));
    return turns.get(rate.name) as Observable<undefined>;
  };
}

/** Emits to each subscriber when its turn has come, in the order of subscribing. It has a timer only while some wait. */
function turnsAt(rate: Rate, scheduler: SchedulerLike): Observable<undefined> {
  const window = new RateWindow(rate);
  const waiters = new Fifo<Subscriber<undefined>>();
  let timer: Subscription | undefined;

  const serve = (): void => {
    let wait = 0;
    while (waiters.size > 0 && (wait = window.take(steadyNow(scheduler))) === 0) waiters.shift()?.next(undefined);
    timer?.unsubscribe();
    if (waiters.size > 0) timer = after(wait, scheduler, serve);
  };

  return new Observable((subscriber) => {
    const link = waiters.push(subscriber);
    subscriber.add(() => {
      waiters.remove(link);
      if (waiters.size === 0) timer?.unsubscribe();
    });
    if (waiters.size === 1) serve();
  });
}
