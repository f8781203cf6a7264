import type { Connection } from './database.js';

/** The submits that wait to write in a connection's open transaction. A savepoint stands for as long as there are any. */
const waiting = new WeakMap<Connection, Set<object>>();

/**
 * Gives a function, to be called once, that tells whether the open transaction has ended since, even if another has
 * begun. SQLite gives a transaction no name, but its savepoints end with it.
 */
export function markTransaction(db: Connection): () => boolean {
  const submit = {};
  update(db, (submits) => submits.add(submit));
  return () => !update(db, (submits) => submits.delete(submit));
}

function update<T>(db: Connection, change: (submits: Set<object>) => T): T {
  const known = waiting.get(db);
  const submits = known?.size && tryToRelease(db) ? known : new Set<object>();
  waiting.set(db, submits);
  const result = change(submits);
  if (submits.size > 0) db.exec('savepoint juggle_waiting');
  return result;
}

function tryToRelease(db: Connection): boolean {
  try {
    db.exec('release juggle_waiting');
    return true;
  } catch {
    return false;
  }
}
