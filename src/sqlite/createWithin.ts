import { check } from '../../operators/support/check.js';
import type { CreateAnswer, NewExecution } from '../engine/store/Store.js';
import { create } from '../engine/store/tables/create.js';
import { runAtOnce } from '../engine/store/tables/Table.js';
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
import { markTransaction } from './markTransaction.js';
import { isUpToDate } from './migrations.js';
import { SqliteTables } from './SqliteTables.js';

/**
 * Creates executions inside the transaction that its user has open, on the store's connection or on another to the
 * same file. It never waits for the lock: what it would wait for may well be that transaction.
 */
export async function createWithin(
  own: Connection,
  transaction: unknown,
  coming: readonly NewExecution[] | Promise<readonly NewExecution[]>,
): Promise<CreateAnswer> {
  check('sqliteStore', 'the transaction', transaction, aDatabase);
  const db = connect(transaction as SqliteDatabase);
  if (!isInTransaction(db)) throw refusal('has not begun. Run "begin immediate" on its connection first');

  const hasEnded = markTransaction(db);
  const executions = await Promise.resolve(coming).catch((error: unknown) => {
    hasEnded();
    throw error;
  });
  // From here on nothing is awaited, so no rollback can get between the checks and the writes.
  if (hasEnded()) throw refusal('ended before the submit could write. Await the submit before you commit or roll back');
  try {
    if (db !== own && (!fileOf(db) || fileOf(db) !== fileOf(own))) throw refusal("is not on the store's database file");
    if (!isUpToDate(db)) {
      throw refusal('cannot create or migrate the tables. Make one call before it begins, such as engine.list()');
    }
    // This takes the write lock.
    db.exec('delete from juggle_migrations where false');
    return savepoint(db, () => runAtOnce(create(SqliteTables.on(db).enter(), executions)));
  } catch (error) {
    throw isBusy(error) ? refusal('cannot get the write lock. Begin it with "begin immediate"', error) : error;
  }
}

function refusal(why: string, cause?: unknown): Error {
  return new Error(`sqliteStore: the transaction ${why}`, cause === undefined ? undefined : { cause });
}
