import { CancelledError } from '../../../operators/saga/events/CancelledError.js';
import type { HistoryEvent } from '../../engine/contract/History.js';
import type { EventBody } from './bodies.js';
import { byName } from './disclosed.js';

/** `present` is not asked about history, so an event holds no value, note or message. */
export function eventView(event: HistoryEvent): EventBody {
  const { type, at, step, kind, attempt, attempts, count, wakeAt, reason, irreversible, abandoned, error } =
    event as EventBody;
  return {
    type,
    at,
    step,
    kind,
    attempt,
    attempts,
    count,
    wakeAt,
    reason,
    irreversible,
    abandoned,
    stopped: (type === 'stepFailed' && error instanceof CancelledError) || undefined,
    error: byName(error),
  };
}
