import type { MayBeClear, NewExecution } from './executions.js';

/** All that a schedule holds. A store reads no pattern: the engine reads a schedule, decides, and writes it back. */
export interface ScheduleContent {
  readonly saga: string;
  readonly owner: string | undefined;
  /** When it ticks. Opaque text. */
  readonly timing: string;
  /** What a tick submits. Opaque text. */
  readonly detail: string;
  /** The moment of the next tick. It is due from then on the store's clock. `undefined` is never. */
  readonly nextAt: number | undefined;
  /** The id of the last execution that a tick created. */
  readonly lastExecution: string | undefined;
}

export interface StoredSchedule extends ScheduleContent {
  readonly name: string;
  /** A safe integer that changes with each write, and never comes back, even if the schedule is deleted and set again. */
  readonly revision: number;
}

/** Which schedules to read. */
export type ScheduleQuery =
  /** The one of this name, if there is one. */
  | { readonly type: 'named'; readonly name: string }
  /** Those whose name sorts after `after`, sorted by name in a collation of the store's choice. */
  | {
      readonly type: 'page';
      readonly owner?: string | undefined;
      readonly after?: string | undefined;
      readonly limit: number;
    }
  /** Those of these sagas that are due, but for the names in `except`, earliest first. The others cost it nothing. */
  | {
      readonly type: 'due';
      readonly sagas: readonly string[];
      readonly except: readonly string[];
      readonly limit: number;
    };

export interface FoundSchedules {
  /** The store's clock. Ticks that are worked out from it do not depend on a worker's. */
  readonly now: number;
  readonly schedules: readonly StoredSchedule[];
  /** For `due` alone: the earliest `nextAt` after `now` among the schedules of those sagas. */
  readonly nextAt: number | undefined;
}

/** Creates, replaces or deletes a schedule, and may create an execution in the same write. */
export interface ScheduleWrite extends MayBeClear {
  readonly name: string;
  /** The write is `stale` unless this is the schedule's revision, or is `undefined` and there is no such schedule. */
  readonly revision: number | undefined;
  /** `undefined` deletes the schedule, but none of its executions. */
  readonly content: ScheduleContent | undefined;
  /** It is stored as `create` stores it. It has no `supersede`, and the write's `clear` stands for its own. */
  readonly execution?: NewExecution | undefined;
  /** Whether to hint `scheduled`. */
  readonly hint?: boolean | undefined;
}

/**
 * How a schedule's write ended. Nothing is written unless it is `ok`, and of the refusals the first that applies is
 * given. It is also `stale` if the id of its execution is known.
 */
export type ScheduleAnswer = 'ok' | 'stale' | 'unsealed';
