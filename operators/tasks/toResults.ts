import { filter, map, type OperatorFunction, pipe, tap } from 'rxjs';
import type { TaskEvent } from './TaskEvent.js';

/**
 * Emits the result of each task that completes, and errors with the error of the first that fails. As any error does,
 * that unsubscribes, and so aborts the other tasks. Failed pulls are left to `pullRetry`.
 *
 * ```text
 * events    p-s-s--c---f    pulled, started, completed, failed
 * results   -------r---#
 * ```
 */
export function toResults<R>(): OperatorFunction<TaskEvent<unknown, R> | { readonly type: 'ackFailed' }, R> {
  return pipe(
    tap((event) => {
      if (event.type === 'taskFailed') throw event.error;
    }),
    filter((event) => event.type === 'taskCompleted'),
    map((event) => event.result),
  );
}
