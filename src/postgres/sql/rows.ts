import type { ExecutionStatus } from '../../../operators/saga/events/Execution.js';
import type { ListedExecution, StoredExecution, StoredSignal } from '../../engine/store/Store.js';

/** Whether the saga that the SQL `saga` names is paused. */
export function isPaused(saga: string): string {
  return `(select paused from juggle_limits l where l.saga = ${saga}) is true`;
}

/** The columns of a {@link ListedRow}. */
export const LISTED_COLUMNS = `position, id, saga, version, owner, partition, labels, created_at, priority,
  cancel_requested, status, cancellable, finished_at, waiting_for_signal, detail`;

/** The columns of a {@link StoredRow} for the execution `e`, but for `records` and `signals`. */
export const STORED_COLUMNS = `${LISTED_COLUMNS}, epoch, seq, signal_count, size, memo, declined_by,
  ${isPaused('e.saga')} as paused`;

/** The columns `records` and `signals` for the execution `e`: all of them, if the SQL `when` holds. */
export function wholeLog(when = 'true'): string {
  return `case when ${when} then array(
      select unnest(w.record || w.later) from juggle_writes w where w.execution = e.position order by w.seq
    ) end as records,
    case when ${when} and signal_count > 0 then array(
      select json_build_object('path', path, 'value', value) from juggle_signals where execution = e.position order by nth
    ) end as signals`;
}

export interface ListedRow {
  readonly position: number;
  readonly id: string;
  readonly saga: string;
  readonly version: number;
  readonly owner: string | null;
  readonly partition: string | null;
  readonly labels: Record<string, string> | null;
  readonly created_at: number;
  readonly priority: number;
  readonly cancel_requested: boolean;
  readonly status: ExecutionStatus;
  readonly cancellable: boolean;
  readonly finished_at: number | null;
  readonly waiting_for_signal: boolean;
  readonly detail: string;
}

export interface StoredRow extends ListedRow {
  readonly epoch: number;
  readonly seq: number;
  readonly signal_count: number;
  readonly size: number;
  readonly memo: string | null;
  readonly declined_by: string[] | null;
  readonly paused: boolean;
  readonly records: string[] | null;
  readonly signals: StoredSignal[] | null;
}

export function toListed(row: ListedRow): ListedExecution {
  return {
    position: row.position,
    id: row.id,
    saga: row.saga,
    version: row.version,
    owner: row.owner ?? undefined,
    partition: row.partition ?? undefined,
    labels: row.labels ?? undefined,
    createdAt: row.created_at,
    priority: row.priority,
    cancelRequested: row.cancel_requested,
    summary: {
      status: row.status,
      cancellable: row.cancellable,
      finishedAt: row.finished_at ?? undefined,
      waitingForSignal: row.waiting_for_signal,
      detail: row.detail,
    },
  };
}

export function toStored(row: StoredRow): StoredExecution {
  return Object.assign(toListed(row), {
    epoch: row.epoch,
    seq: row.seq,
    signalCount: row.signal_count,
    size: row.size,
    memo: row.memo ?? undefined,
    declinedBy: row.declined_by ?? [],
    paused: row.paused,
    records: row.records ?? [],
    signals: row.signals ?? [],
  });
}

/** What some records add to an execution's `size`. */
export function sizeOf(records: readonly string[]): number {
  return records.reduce((size, record) => size + record.length, 0);
}
