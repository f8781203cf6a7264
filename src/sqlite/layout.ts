import type { IndexName, Rows, TableName } from '../engine/store/tables/schema.js';
import { NEVER } from '../engine/store/storeRules.js';

/** How a value is kept. A `flag` is 0 or 1, and `undefined` is null. */
export type ColumnType = 'text' | 'number' | 'flag' | 'json';

/** How one of the store's tables lies in SQLite. */
export interface Layout<Column extends PropertyKey = string, Index extends string = string> {
  readonly name: string;
  readonly columns: Readonly<Record<Column, ColumnType>>;
  /**
   * The `where` of each index, since a partial index serves only a query that repeats it. With `undefined`, as for the
   * key, the table's own definition gives that order.
   */
  readonly indexes: Readonly<Record<Exclude<Index, 'key'>, string | undefined>>;
}

const NOT_ENDED = `status in ('pending', 'running', 'compensating')`;
const UNFINISHED = `status in ('pending', 'running', 'compensating', 'stuck')`;
export const FINISHED = `status in ('completed', 'failed', 'cancelled', 'discarded')`;
const READY = `(lease_until is null or lapsed) and not waiting and backlog is null and wake_at is null and ${NOT_ENDED}`;

export const LAYOUTS: { readonly [T in TableName]: Layout<keyof Rows[T], IndexName<T>> } = {
  executions: {
    name: 'juggle_stored_executions',
    columns: {
      ...typed(
        'text',
        'id',
        'saga',
        'owner',
        'partition',
        'status',
        'detail',
        'supersedeKey',
        'worker',
        'memo',
        'backlog',
      ),
      ...typed('number', 'position', 'version', 'priority', 'epoch', 'seq', 'size', 'signalCount', 'guardedSeq'),
      ...typed('number', 'takeovers', 'parkedEpoch', 'createdAt', 'finishedAt', 'leaseUntil', 'wakeAt'),
      ...typed('flag', 'cancellable', 'cancelRequested', 'waitingForSignal', 'started', 'lapsed', 'waiting'),
      ...typed('json', 'labels', 'declinedBy'),
    },
    indexes: {
      ready: READY,
      readyBySaga: READY,
      readyByOwner: `owner is not null and not started and ${READY}`,
      sleeping: `wake_at < ${NEVER}`,
      sleepingBySaga: `wake_at < ${NEVER}`,
      leased: 'lease_until is not null',
      active: `started and ${NOT_ENDED}`,
      backlogs: 'backlog is not null',
      partitions: `partition is not null and ${UNFINISHED}`,
      waiting: `waiting and ${UNFINISHED}`,
      supersedable: `supersede_key is not null and status = 'pending'`,
      byPosition: undefined,
      byStatus: 'true',
      finished: FINISHED,
      finishedBySaga: FINISHED,
    },
  },
  records: {
    name: 'juggle_records',
    columns: { ...typed('number', 'execution', 'seq', 'epoch'), record: 'text' },
    indexes: {},
  },
  signals: {
    name: 'juggle_signals',
    columns: { ...typed('number', 'execution', 'nth'), ...typed('text', 'path', 'value') },
    indexes: { byPath: 'true' },
  },
  limits: {
    name: 'juggle_stored_limits',
    columns: { saga: 'text', ...typed('number', 'maxActive', 'maxActivePerOwner'), paused: 'flag' },
    indexes: {},
  },
  schedules: {
    name: 'juggle_stored_schedules',
    columns: {
      ...typed('text', 'name', 'saga', 'owner', 'timing', 'detail', 'lastExecution'),
      ...typed('number', 'revision', 'nextAt'),
    },
    indexes: { byOwner: 'owner is not null', coming: 'next_at is not null' },
  },
  rates: { name: 'juggle_rates', columns: { name: 'text', revision: 'number', state: 'text' }, indexes: {} },
  subscriptions: { name: 'juggle_subscriptions', columns: { name: 'text', saga: 'text' }, indexes: {} },
  endings: {
    name: 'juggle_endings',
    columns: {
      ...typed('text', 'subscription', 'executionId', 'saga', 'owner', 'status', 'reason'),
      ...typed('number', 'id', 'receiveCount', 'hiddenUntil', 'finishedAt'),
      labels: 'json',
    },
    indexes: { bySubscription: 'true' },
  },
  numbers: { name: 'juggle_numbers', columns: { name: 'text', value: 'number' }, indexes: {} },
};

function typed<Column extends string>(type: ColumnType, ...columns: Column[]): Record<Column, ColumnType> {
  return Object.fromEntries(columns.map((column) => [column, type])) as Record<Column, ColumnType>;
}

/** A column's or an index's name in SQL. */
export function toSnakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
}

export function indexNameOf(table: TableName, index: string): string {
  return `juggle_${table}_${toSnakeCase(index)}`;
}

/** The columns of an index, as a list for `order by` or `create index`. */
export function toOrder(by: readonly string[], backwards = false): string {
  return by
    .map((name) => toSnakeCase(name.replace('-', '')) + (name.startsWith('-') === backwards ? '' : ' desc'))
    .join();
}
