import { check } from '../../../operators/support/check.js';
import type { NewExecution, StoredExecution } from '../../engine/store/Store.js';
import { createMany } from './create.js';
import {
  aDatabase,
  connect,
  type Connection,
  fileOf,
  isBusy,
  isInTransaction,
  savepoint,
  type SqliteDatabase,
} from './database.js';
import { isUpToDate } from './schema.js';

/**
 * Creates executions inside the transaction that its user has open, on the store's connection or on another to the
 * same file. It never waits: what it would wait for may well be that transaction.
 */
export function createWithin(
  own: Connection,
  transaction: unknown,
  executions: readonly NewExecution[],
): StoredExecution[] {
  check('sqliteStore', 'the transaction', transaction, aDatabase);
  const db = connect(transaction as SqliteDatabase);
  if (!isInTransaction(db)) throw refusal('has not begun. Run "begin immediate" on its connection first');
  if (db !== own && (!fileOf(db) || fileOf(db) !== fileOf(own))) throw refusal("is not on the store's database file");
  if (!isUpToDate(db)) {
    throw refusal('cannot create or migrate the tables. Make one call before it begins, such as engine.list()');
  }
  lockForWriting(db);
  return savepoint(db, () => createMany(db, executions));
}

/** A transaction that has read cannot wait for the lock, as what it read is out of date once the holder commits. */
function lockForWriting(db: Connection): void {
  try {
    db.exec('delete from juggle_additions where false');
  } catch (error) {
    throw isBusy(error) ? refusal('cannot get the write lock. Begin it with "begin immediate"', error) : error;
  }
}

function refusal(why: string, cause?: unknown): Error {
  return new Error(`sqliteStore: the transaction ${why}`, cause === undefined ? undefined : { cause });
}
