import { hasEnded } from '../../../../operators/saga/events/Execution.js';
import type { StoredEnding, StoredLimit, StoredRate, StoredSchedule, StoredSignal } from '../Store.js';
import { isFinished, NEVER } from '../storeRules.js';
import { type Entry, isReady } from './Entry.js';
import type { Indexes, Table } from './Table.js';

/** The row of each table. IndexedDB and SQLite store these, so a change here or in {@link INDEXES} needs a migration. */
export interface Rows {
  readonly executions: Entry;
  /** `execution` is the `position` of an entry, and `epoch` is that of the write. */
  readonly records: {
    readonly execution: number;
    readonly seq: number;
    readonly epoch: number;
    readonly record: string;
  };
  readonly signals: StoredSignal & { readonly execution: number; readonly nth: number };
  readonly limits: StoredLimit & { readonly paused: boolean };
  readonly schedules: StoredSchedule;
  readonly rates: StoredRate & { readonly name: string };
  readonly subscriptions: { readonly name: string; readonly saga: string | undefined };
  readonly endings: StoredEnding & { readonly subscription: string; readonly hiddenUntil: number | undefined };
  /** The last of each kind of number that was given out, and 1 if the store is `sealed`. */
  readonly numbers: { readonly name: 'position' | 'revision' | 'ending' | 'sealed'; readonly value: number };
}

const isAsleep = ({ wakeAt = NEVER }: Entry): boolean => wakeAt < NEVER;
const hasFinished = ({ status }: Entry): boolean => isFinished(status);

export const INDEXES = {
  executions: {
    key: { by: ['id'] },
    ready: { by: ['-priority', 'position'], where: isReady },
    readyBySaga: { by: ['saga', 'started', 'version', '-priority', 'position'], where: isReady },
    readyByOwner: { by: ['saga', 'owner'], where: (it) => it.owner !== undefined && !it.started && isReady(it) },
    sleeping: { by: ['wakeAt'], where: isAsleep },
    sleepingBySaga: { by: ['saga', 'version', 'wakeAt'], where: isAsleep },
    leased: { by: ['lapsed', 'leaseUntil'], where: (it) => it.leaseUntil !== undefined },
    active: { by: ['saga', 'owner'], where: (it) => it.started && !hasEnded(it.status) },
    backlogs: { by: ['saga', 'backlog', 'version', '-priority', 'position'], where: (it) => it.backlog !== undefined },
    partitions: { by: ['partition', 'position'], where: (it) => it.partition !== undefined && !hasFinished(it) },
    waiting: { by: ['partition', '-priority'], where: (it) => it.waiting && !hasFinished(it) },
    supersedable: {
      by: ['saga', 'owner', 'supersedeKey', 'position'],
      where: (it) => it.supersedeKey !== undefined && it.status === 'pending',
    },
    byPosition: { by: ['position'] },
    byStatus: { by: ['status', 'waitingForSignal', 'position'] },
    finished: { by: ['finishedAt'], where: hasFinished },
    finishedBySaga: { by: ['saga', 'finishedAt'], where: hasFinished },
  },
  records: { key: { by: ['execution', 'seq'] } },
  signals: { key: { by: ['execution', 'nth'] }, byPath: { by: ['execution', 'path'] } },
  limits: { key: { by: ['saga'] } },
  schedules: {
    key: { by: ['name'] },
    byOwner: { by: ['owner', 'name'], where: (it) => it.owner !== undefined },
    coming: { by: ['saga', 'nextAt', 'name'], where: (it) => it.nextAt !== undefined },
  },
  rates: { key: { by: ['name'] } },
  subscriptions: { key: { by: ['name'] } },
  endings: { key: { by: ['id'] }, bySubscription: { by: ['subscription', 'hiddenUntil', 'id'] } },
  numbers: { key: { by: ['name'] } },
} satisfies { [T in TableName]: Indexes<Rows[T]> };

export type TableName = keyof Rows;
export type IndexName<T extends TableName> = keyof (typeof INDEXES)[T] & string;
export type Tables = { readonly [T in TableName]: Table<Rows[T], IndexName<T>> };

export const TABLE_NAMES = Object.keys(INDEXES) as TableName[];

/** A row of any table. */
export type AnyRow = Readonly<Record<string, unknown>>;

/** Opens each table in a store's own way. */
export function openTables(open: (name: TableName, indexes: Indexes<AnyRow>) => Table<AnyRow>): Tables {
  return Object.fromEntries(TABLE_NAMES.map((name) => [name, open(name, INDEXES[name] as never)])) as unknown as Tables;
}
