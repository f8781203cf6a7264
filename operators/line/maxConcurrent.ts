import { isObservable, type Observable, type SchedulerLike } from 'rxjs';
import type { TraceTask } from '../attempt/Telemetry.js';
import { type Rule, rule } from '../support/check.js';
import { aLimit } from '../support/limit.js';
import type { Adapter, AdaptiveLimit } from '../tuning/Adapter.js';

/**
 * The most that run at once. An Observable sets it live: 0 pauses, as does not having emitted yet.
 * {@link adaptiveLimit} finds it from how the work fares.
 */
export type MaxConcurrent = number | Observable<number> | AdaptiveLimit;

/** Whether `value` sets a limit that can change. */
export function isLive(value: unknown): value is Observable<number> | AdaptiveLimit {
  return isObservable(value) || isAdapter(value);
}

export const aMaxConcurrent: Rule = /* @__PURE__ */ (() =>
  rule(aLimit.expected, (it) => isAdapter(it) || aLimit.accepts(it)))();

/** Starts an adaptive limit, which learns through the `traceTask` that it gives. Any other limit stays as it is. */
export function adapt<T>(
  maxConcurrent: MaxConcurrent,
  scheduler: SchedulerLike,
  traceTask?: TraceTask<T>,
): { readonly maxConcurrent: number | Observable<number>; readonly traceTask: TraceTask<T> | undefined } {
  if (isAdapter(maxConcurrent)) return maxConcurrent.adapt({ scheduler, traceTask });
  return { maxConcurrent: maxConcurrent as number | Observable<number>, traceTask };
}

/** What is left would wait for ever, and dropping it would pass for success. */
export function pausedForGoodError(owner: string): Error {
  return new Error(`${owner}: maxConcurrent completed at 0, so nothing more can start`);
}

function isAdapter(value: unknown): value is Adapter {
  return Boolean((value as Partial<Adapter> | undefined)?.adapt);
}
