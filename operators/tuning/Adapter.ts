import type { Observable, SchedulerLike } from 'rxjs';
import type { TraceTask } from '../attempt/Telemetry.js';

declare const opaque: unique symbol;

/** A `maxConcurrent` that follows what a service can take. {@link adaptiveLimit} makes one. */
export interface AdaptiveLimit {
  /** @internal */
  readonly [opaque]: true;
}

/** What an {@link AdaptiveLimit} really is. The processor knows no more of it, so it is bundled only if imported. */
export interface Adapter {
  /** Gives the settings by which one subscription is measured and limited. */
  readonly adapt: <T>(settings: {
    readonly scheduler: SchedulerLike;
    readonly traceTask: TraceTask<T> | undefined;
  }) => { readonly maxConcurrent: Observable<number>; readonly traceTask: TraceTask<T> };
}

/** Whether `value` is an {@link AdaptiveLimit}. */
export function isAdapter(value: unknown): value is Adapter {
  return Boolean((value as Partial<Adapter> | undefined)?.adapt);
}
