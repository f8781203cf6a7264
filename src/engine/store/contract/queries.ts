import type { ExecutionStatus } from '../../../../operators/saga/events/Execution.js';

/** Which part of an execution's log and signals to read. */
export interface LogRange {
  readonly id: string;
  /** The index of the first record to give. It may lie past the end. Default: 0. */
  readonly from?: number | undefined;
  /** The same, of the signals. */
  readonly signalsFrom?: number | undefined;
  /** The most records to give, and also the most signals. With 0 the log is not looked at. Default: all. */
  readonly limit?: number | undefined;
  /** If the records and signals to give have more than about this many characters together, none of either is given. */
  readonly maxSize?: number | undefined;
  /**
   * Asks for the `appended` hints of this execution, for a minute at least. A store may give them unasked, and may miss
   * those of the first moments.
   */
  readonly watch?: boolean | undefined;
}

/** Which executions to list, count or prune. Each member that is set must match. */
export interface Filter {
  /** The id begins with this text, or is equal to it. No character in it is a wildcard. */
  readonly idPrefix?: string | undefined;
  readonly saga?: string | undefined;
  readonly version?: number | undefined;
  /** It has one of these. There is at least one, and none is there twice. */
  readonly status?: readonly ExecutionStatus[] | undefined;
  readonly owner?: string | undefined;
  readonly partition?: string | undefined;
  /** It has each of these, and may have others. */
  readonly labels?: Readonly<Record<string, string>> | undefined;
  readonly waitingForSignal?: boolean | undefined;
  /** Its `createdAt` is above this. */
  readonly createdAfter?: number | undefined;
  /** Its `createdAt` is below this. */
  readonly createdBefore?: number | undefined;
  /** It has finished, which a stuck one has not, and its `finishedAt` is below this. */
  readonly finishedBefore?: number | undefined;
}

/** Which of the matches to list. It has `before` or `after`, or neither. */
export interface Page {
  /** Only those whose `position` is lower. */
  readonly before?: number | undefined;
  /** Only those whose `position` is higher, and of those the oldest `limit`. */
  readonly after?: number | undefined;
  readonly limit: number;
}

/** What keeps an execution from being claimed. A delay plays no part. */
export type StoredBlocker =
  /** It has not ended, and its saga is paused. */
  | { readonly type: 'pause' }
  /** It is pending, and this other execution is the head of its partition. */
  | { readonly type: 'partition'; readonly id: string; readonly owner: string | undefined }
  /** It has not started, and this limit of its saga has no room. If neither has, it is `maxActive`. */
  | { readonly type: 'limit'; readonly limit: 'maxActive' | 'maxActivePerOwner'; readonly max: number };
