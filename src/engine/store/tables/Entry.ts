import { hasEnded } from '../../../../operators/saga/events/Execution.js';
import type { ExecutionIdentity, ListedExecution, StoredSummary } from '../Store.js';
import { NEVER } from '../storeRules.js';

/** An execution without its log and signals. What has no comment here means what it does in a `Claim`. */
export interface Entry extends ExecutionIdentity, StoredSummary {
  readonly position: number;
  readonly priority: number;
  readonly supersedeKey: string | undefined;
  readonly cancelRequested: boolean;
  readonly epoch: number;
  readonly seq: number;
  readonly size: number;
  readonly signalCount: number;
  /** How many records the log had after its last guarded write. */
  readonly guardedSeq: number;
  /** Whether it is past its saga's limit, and so counts towards it until it ends. */
  readonly started: boolean;

  /** Who claimed it last. */
  readonly worker: string | undefined;
  /** It is kept past that time, until the lease is freed. */
  readonly leaseUntil: number | undefined;
  /** Whether a claim has seen that the lease has run out. */
  readonly lapsed: boolean;
  readonly takeovers: number;

  /** Set while it is parked or delayed, and past that time until a claim wakes it. */
  readonly wakeAt: number | undefined;
  /** The epoch of the last park. */
  readonly parkedEpoch: number | undefined;
  readonly memo: string | undefined;
  readonly declinedBy: readonly string[] | undefined;

  /** Whether an earlier execution of its partition is unfinished. */
  readonly waiting: boolean;
  /** Set while a limit or a pause keeps it out of the way of claims: see `backlogs.ts`. */
  readonly backlog: string | undefined;
}

/** The columns of an entry that nobody holds. */
export const NO_LEASE = { leaseUntil: undefined, lapsed: false } as const;

/** Whether claims look at it. */
export function isReady({ status, waiting, backlog, wakeAt, leaseUntil, lapsed }: Entry): boolean {
  const isFree = leaseUntil === undefined || lapsed;
  return isFree && !waiting && backlog === undefined && wakeAt === undefined && !hasEnded(status);
}

/** The `wakeAt` of an entry that is parked at `now` for `span`. */
export function wakeTime(now: number, span = NEVER): number | undefined {
  return span > 0 ? Math.min(now + span, NEVER) : undefined;
}

export function toListed(entry: Entry): ListedExecution {
  const { id, saga, version, owner, partition, labels, createdAt, position, priority, cancelRequested } = entry;
  const { status, cancellable, finishedAt, waitingForSignal, detail } = entry;
  const summary = { status, cancellable, finishedAt, waitingForSignal, detail };
  return { id, saga, version, owner, partition, labels, createdAt, position, priority, cancelRequested, summary };
}
