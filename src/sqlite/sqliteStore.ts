import { check } from '../../operators/support/check.js';
import { groupCommit } from '../engine/store/sql/groupCommit.js';
import { afterMigration } from '../engine/store/sql/migrations.js';
import type { Store } from '../engine/store/Store.js';
import { append } from './store/append.js';
import { blockedBy } from './store/blockedBy.js';
import { claim } from './store/claim.js';
import { count } from './store/count.js';
import { create, createMany } from './store/create.js';
import { createWithin } from './store/createWithin.js';
import {
  aDatabase,
  connect,
  type Connection,
  isBusy,
  type SqliteDatabase,
  transaction,
  whenUnlocked,
} from './store/database.js';
import { setUpJournal } from './store/journal.js';
import { release, renew } from './store/leases.js';
import { listLimits, setLimit } from './store/limits.js';
import { list } from './store/list.js';
import { park } from './store/park.js';
import { prune } from './store/prune.js';
import { peek, read, readSince } from './store/read.js';
import { requestCancel } from './store/requestCancel.js';
import { deleteSchedule, listSchedules, setSchedule } from './store/schedules.js';
import { isUpToDate, migrate } from './store/schema.js';
import { signal } from './store/signal.js';
import { dueSchedules, tickSchedules } from './store/ticks.js';
import { nextWake } from './store/wake.js';

type Operation<A extends unknown[], R> = (db: Connection, ...args: A) => R;

/**
 * Keeps executions in one SQLite file. The processes of one machine may share it.
 *
 * On first use it chooses a journal that is safe on this version of SQLite, turns on `synchronous = full`, and creates
 * or migrates its tables, whose names start with `juggle_`. It never closes the database.
 *
 * @param database An open database of `node:sqlite`, `better-sqlite3` or `libsql`.
 */
export function sqliteStore(database: SqliteDatabase): Store {
  check('sqliteStore', 'the database', database, aDatabase);
  const db = connect(database);

  let keepJournal: () => void;
  const migrated = afterMigration(() =>
    whenUnlocked(() => {
      const upToDate = isUpToDate(db);
      keepJournal = setUpJournal(db);
      if (!upToDate) migrate(db);
    }),
  );
  const joinTransaction = groupCommit<() => unknown, unknown>({
    commit: (writes) =>
      whenUnlocked(() => {
        keepJournal();
        return transaction(db, 'immediate', () => writes.map((write) => write()));
      }),
    blamesOneWrite: (error) => !isBusy(error),
  });
  const writing = <A extends unknown[], R>(operation: Operation<A, R>): ((...args: A) => Promise<R>) =>
    migrated((...args: A) => joinTransaction(() => operation(db, ...args)) as Promise<R>);
  const reading = <A extends unknown[], R>(operation: Operation<A, R>): ((...args: A) => Promise<R>) =>
    migrated((...args: A) => whenUnlocked(() => transaction(db, 'deferred', () => operation(db, ...args))));

  return {
    create: writing(create),
    createMany: writing(createMany),
    createWithin: async (open, executions) => createWithin(db, open, executions),
    read: reading(read),
    readSince: reading(readSince),
    peek: reading(peek),
    list: reading(list),
    count: reading(count),
    blockedBy: reading(blockedBy),
    claim: writing(claim),
    renew: writing(renew),
    release: writing(release),
    append: writing(append),
    requestCancel: writing(requestCancel),
    prune: writing(prune),
    park: writing(park),
    nextWake: reading(nextWake),
    signal: writing(signal),
    setLimit: writing(setLimit),
    listLimits: reading(listLimits),
    setSchedule: writing(setSchedule),
    deleteSchedule: writing(deleteSchedule),
    listSchedules: reading(listSchedules),
    dueSchedules: reading(dueSchedules),
    tickSchedules: writing(tickSchedules),
  };
}
