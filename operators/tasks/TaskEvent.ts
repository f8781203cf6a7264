/**
 * What a processor reports. `at` is the scheduler's time, and `id` tells equal tasks apart within one subscription.
 * Each pulled task ends in exactly one of `taskCompleted`, `taskFailed` and `taskReleased`.
 * A later release may add a type.
 */
export type TaskEvent<T = unknown, R = unknown> = { readonly at: number } & (
  | { readonly type: 'pullStarted'; readonly limit: number }
  | { readonly type: 'pulled'; readonly limit: number; readonly count: number }
  | { readonly type: 'pullFailed'; readonly error: unknown }
  | { readonly type: 'taskStarted'; readonly id: number; readonly task: T }
  | {
      readonly type: 'taskRetrying';
      readonly id: number;
      readonly task: T;
      /** The number of the attempt that follows the delay. */
      readonly attempt: number;
      readonly error: unknown;
    }
  | { readonly type: 'taskCompleted'; readonly id: number; readonly task: T; readonly result: R }
  | { readonly type: 'taskFailed'; readonly id: number; readonly task: T; readonly error: unknown }
  | { readonly type: 'taskReleased'; readonly id: number; readonly task: T }
  | { readonly type: 'releaseFailed'; readonly tasks: readonly T[]; readonly error: unknown }
  | { readonly type: 'tuned'; readonly maxConcurrent: number; readonly prefetch: number }
  | { readonly type: 'idle' }
);
