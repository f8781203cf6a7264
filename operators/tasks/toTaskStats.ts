import { defer, filter, type OperatorFunction, scan } from 'rxjs';
import type { TaskEvent } from './TaskEvent.js';

/** What a processor holds now, and has done since the subscription began. A later release may add a field. */
export interface TaskStats {
  /** The time of the latest event. */
  readonly at: number;
  /** Tasks that have been pulled, and have neither started nor ended. */
  readonly waiting: number;
  /** Tasks that have started and not ended, also those between two attempts. */
  readonly running: number;
  /** All the tasks pulled: the sum of `waiting`, `running`, `completed`, `failed` and `released`. */
  readonly pulled: number;
  readonly completed: number;
  readonly failed: number;
  readonly released: number;
  /** The number of `taskRetrying` events. */
  readonly retries: number;
  /** The number of `pullFailed` events. */
  readonly pullFailures: number;
  /** The number of `releaseFailed` events. */
  readonly releaseFailures: number;
  /** The number of a queue's `ackFailed` events. */
  readonly ackFailures: number;
  /** True from an `idle` event until a pull finds tasks, or fails. */
  readonly idle: boolean;
  /** The limit, as of the latest `tuned` event. Only a stream that tunes itself has it. */
  readonly maxConcurrent?: number;
  /** The prefetch, likewise. */
  readonly prefetch?: number;
}

type Counted =
  Exclude<TaskEvent, { readonly type: 'pullStarted' }> | { readonly type: 'ackFailed'; readonly at: number };

const NOTHING_YET: TaskStats = {
  at: 0,
  waiting: 0,
  running: 0,
  pulled: 0,
  completed: 0,
  failed: 0,
  released: 0,
  retries: 0,
  pullFailures: 0,
  releaseFailures: 0,
  ackFailures: 0,
  idle: false,
};

type Changes = {
  readonly [E in Counted as E['type']]: (stats: TaskStats, event: E) => Partial<TaskStats>;
};

const CHANGES: Changes = {
  pulled: ({ pulled, idle }, { count }) => ({ pulled: pulled + count, idle: idle && count === 0 }),
  pullFailed: ({ pullFailures }) => ({ pullFailures: pullFailures + 1, idle: false }),
  taskStarted: () => ({}),
  taskRetrying: ({ retries }) => ({ retries: retries + 1 }),
  taskCompleted: ({ completed }) => ({ completed: completed + 1 }),
  taskFailed: ({ failed }) => ({ failed: failed + 1 }),
  taskReleased: ({ released }) => ({ released: released + 1 }),
  releaseFailed: ({ releaseFailures }) => ({ releaseFailures: releaseFailures + 1 }),
  ackFailed: ({ ackFailures }) => ({ ackFailures: ackFailures + 1 }),
  tuned: (_, { maxConcurrent, prefetch }) => ({ maxConcurrent, prefetch }),
  idle: () => ({ idle: true }),
};

/**
 * Folds the events of a processor or a queue into counts, and emits a new object for each. Other events are ignored.
 *
 * ```text
 * events     p-s-s---c---f    p: two tasks pulled, s: started, c: completed, f: failed
 * waiting    2-1-0---0---0
 * running    0-1-2---1---0
 * ```
 */
export function toTaskStats(): OperatorFunction<TaskEvent | { readonly type: string }, TaskStats> {
  return (events) =>
    defer(() => {
      // A task can end without having started, and only its id tells.
      const runningIds = new Set<number>();
      return events.pipe(
        filter((event): event is Counted => Object.hasOwn(CHANGES, event.type)),
        scan((stats, event) => {
          if (event.type === 'taskStarted' || event.type === 'taskRetrying') runningIds.add(event.id);
          else if ('id' in event) runningIds.delete(event.id);
          return count(stats, event, runningIds.size);
        }, NOTHING_YET),
      );
    });
}

function count(before: TaskStats, event: Counted, running: number): TaskStats {
  const change = CHANGES[event.type] as (stats: TaskStats, event: Counted) => Partial<TaskStats>;
  const stats = { ...before, ...change(before, event), at: event.at, running };
  const accountedFor = running + stats.completed + stats.failed + stats.released;
  // One who joins a shared stream late sees tasks whose pull it missed.
  const pulled = Math.max(stats.pulled, accountedFor);
  return { ...stats, pulled, waiting: pulled - accountedFor };
}
