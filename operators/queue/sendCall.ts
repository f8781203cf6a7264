import { asyncScheduler, firstValueFrom, map, race } from 'rxjs';
import { within } from '../attempt/within.js';
import { fromTrigger } from '../support/trigger.js';
import type { QueueContext } from './Queue.js';

/** A broker's client may wait for ever, as while it reconnects. */
const SEND_TIMEOUT = 30_000;

/** One call that sends to a broker. It rejects after 30 seconds, or with the reason of `signal` when that fires. */
export function sendCall<T>(signal: AbortSignal | undefined, call: (context: QueueContext) => Promise<T>): Promise<T> {
  const aborted = fromTrigger(signal).pipe(
    map((): never => {
      throw signal?.reason;
    }),
  );
  return firstValueFrom(race(aborted, within(SEND_TIMEOUT, asyncScheduler, call)));
}
