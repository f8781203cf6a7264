import type { Observable } from 'rxjs';
import type { ExecutionStatus } from '../../../operators/saga/events/Execution.js';
import type { ClaimAnswer, ClaimRequest, Lease } from './contract/claims.js';
import type { EndingReceipt, EndingsRequest, StoredEnding } from './contract/endings.js';
import type { CreateAnswer, ListedExecution, NewExecution, StoredExecution } from './contract/executions.js';
import type { Filter, LogRange, Page, StoredBlocker } from './contract/queries.js';
import type { FoundSchedules, ScheduleAnswer, ScheduleQuery, ScheduleWrite } from './contract/schedules.js';
import type { ListedLimit, RateAnswer, Setting, StoredRate } from './contract/settings.js';
import type { Message, SendAnswer, Write, WriteAnswer } from './contract/writes.js';

export type * from './contract/claims.js';
export type * from './contract/endings.js';
export type * from './contract/executions.js';
export type * from './contract/queries.js';
export type * from './contract/schedules.js';
export type * from './contract/settings.js';
export type * from './contract/writes.js';
export { SUSPECT_TAKEOVERS } from './contract/claims.js';

/** A hint that asking now would find something. */
export type StoreChange =
  /** Something may have become claimable, or may come due sooner. */
  | { readonly type: 'claimable' }
  /** The log of this execution has grown. It is owed only for one that is watched: see `LogRange.watch`. */
  | { readonly type: 'appended'; readonly id: string }
  /** A message has changed this execution. */
  | { readonly type: 'sent'; readonly id: string }
  /** The schedule of this name was written, by a write that has `hint`. */
  | { readonly type: 'scheduled'; readonly id: string }
  /** The saga of this name was paused. */
  | { readonly type: 'paused'; readonly id: string }
  /** The subscription of this name has a new ending. */
  | { readonly type: 'ended'; readonly id: string };

/**
 * Keeps executions: their logs, claims and summaries. It knows no saga, and reads no record.
 *
 * - Arguments and answers are plain data. Every string is well-formed Unicode with no NUL, and is compared exactly.
 * - A call is safe to repeat when its answer was lost. What it has answered is durable.
 * - A batch may be empty. It names no execution or schedule twice, and its answers are in its order.
 * - Each item of a batch is atomic, and a call that rejects may have stored some. Only `create` is all or nothing.
 * - The engine makes many small calls at once, so a store does well to commit them together.
 * - Spans are milliseconds on the store's clock, and moments are epoch milliseconds.
 *
 * Three races are easy to miss:
 *
 * - Check a write's fence in the write itself, never in a read before it.
 * - Read a claim's log after locking the execution. Otherwise it may lack the last holder's final write.
 * - A create can meet the ending of the execution before it in its partition. One of the two has to see the other.
 *
 * @experimental A later release may change this interface. The stores of this package will follow it.
 */
export interface Store {
  /** The `lease` of an engine that gives none: longer than a healthy worker's timers are ever held up. */
  readonly defaultLease: number;

  /** Stores all of the executions, in order, or none, and hints `claimable`. */
  readonly create: (executions: readonly NewExecution[]) => Promise<CreateAnswer>;
  /**
   * Does what `create` does, inside the user's `transaction`, whose own executions count as known. They exist if and
   * only if it commits. They take their places in their partitions, and supersede others, at that commit.
   *
   * It rejects, saying what to do, if `transaction` is not an open transaction on this store's database. A call that
   * rejects is not repeated. It has stored nothing and, like any answer, leaves the transaction usable.
   *
   * It is called as soon as the user submits, so `executions` may be a promise. It rejects if that does, or if the
   * transaction has ended by then.
   */
  readonly createWithin?: (
    transaction: unknown,
    executions: readonly NewExecution[] | Promise<readonly NewExecution[]>,
  ) => Promise<CreateAnswer>;
  /** Reads each range as it stood at one moment, at a cost that follows what it gives. An unknown id is `undefined`. */
  readonly read: (ranges: readonly LogRange[]) => Promise<readonly (StoredExecution | undefined)[]>;
  /** Stores appends and parks, each behind its fence. */
  readonly write: (writes: readonly Write[]) => Promise<readonly WriteAnswer[]>;
  /** Stores what comes from outside an execution, beside its log. A message that changes anything hints `sent`. */
  readonly send: (messages: readonly Message[]) => Promise<readonly SendAnswer[]>;

  /**
   * Claims executions that have not ended, have no live lease, are not parked, are first in their partition, are not
   * of a paused saga, and are within their saga's limit: the highest priority first, and then the oldest. Each gets the
   * next epoch. What is parked, waits in a partition, is paused or is of another definition costs a claim nothing.
   */
  readonly claim: (request: ClaimRequest) => Promise<ClaimAnswer>;
  /**
   * Moves the end of each lease that is still the current, unfreed one to `span` from now, and gives their ids in any
   * order. A `span` of `undefined` frees them, and hints `claimable`. Claiming what was freed is no takeover.
   */
  readonly moveLeases: (leases: readonly Lease[], span: number | undefined) => Promise<readonly string[]>;
  /** Says that a worker has ended, so that whatever the store holds for it in this process can go. It never throws. */
  readonly retire: (worker: string) => void;

  /** One page of the executions that match, newest first. */
  readonly list: (filter: Filter, page: Page) => Promise<readonly ListedExecution[]>;
  /** How many of the executions that match have each status, 0 included. Counting a status stops at `cap`. */
  readonly count: (filter: Filter, cap: number) => Promise<Readonly<Record<ExecutionStatus, number>>>;
  /** For each id, the first {@link StoredBlocker} that applies. It is `undefined` if none does, or the id is unknown. */
  readonly blockedBy: (ids: readonly string[]) => Promise<readonly (StoredBlocker | undefined)[]>;
  /** Deletes any `limit` of the executions that match, or all if there are fewer, whole, and gives their number. */
  readonly prune: (filter: Filter & { readonly finishedBefore: number }, limit: number) => Promise<number>;

  /** Changes a setting, for every call that begins after this one has resolved. */
  readonly configure: (setting: Setting) => Promise<void>;
  /** Each saga that has a limit or is paused, sorted by name in a collation of the store's choice. */
  readonly listLimits: () => Promise<readonly ListedLimit[]>;
  /**
   * Replaces the `state` of a rate if it is still at `revision`, which then grows by one. Without a `state` it only
   * reads. A rate that was never written is at revision 0.
   */
  readonly swapRate: (name: string, rate: StoredRate) => Promise<RateAnswer>;

  readonly readSchedules: (query: ScheduleQuery) => Promise<FoundSchedules>;
  readonly writeSchedules: (writes: readonly ScheduleWrite[]) => Promise<readonly ScheduleAnswer[]>;

  /** Hides the oldest endings that are not hidden, and gives them. It is `undefined` if there is no such subscription. */
  readonly claimEndings: (request: EndingsRequest) => Promise<readonly StoredEnding[] | undefined>;
  /**
   * Hides each ending whose receipt is its latest until `span` from now, and gives their ids in any order. A `span` of
   * `undefined` deletes them.
   */
  readonly moveEndings: (receipts: readonly EndingReceipt[], span: number | undefined) => Promise<readonly number[]>;

  /**
   * Hints of writes, also those of other processes. It may drop some, and never errors or completes. It holds a
   * connection only while it has subscribers.
   */
  readonly changes?: Observable<StoreChange>;
}
