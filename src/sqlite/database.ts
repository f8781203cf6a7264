import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises';
import { isObject, rule } from '../../operators/support/check.js';

/** The part of a prepared statement that the store uses. */
export interface SqliteStatement {
  // With any type that is narrower and has `null`, TypeScript 5 refuses `libsql` and `better-sqlite3`.
  run(...values: unknown[]): { readonly changes: number | bigint };
  all(...values: unknown[]): unknown[];
}

/** The part of a database that the store uses. `node:sqlite`, `better-sqlite3` and `libsql` all have it. */
export interface SqliteDatabase {
  exec(sql: string): unknown;
  prepare(sql: string): SqliteStatement;
}

export const aDatabase = rule(
  'a database of node:sqlite, better-sqlite3 or libsql',
  (value) => isObject(value) && typeof value.prepare === 'function' && typeof value.exec === 'function',
);

/** Booleans are left out: two drivers refuse them, and `libsql` aborts the process. */
export type Value = string | number | null;

/** A database that prepares each statement once. */
export interface Connection {
  readonly exec: (script: string) => void;
  /** Gives the number of rows changed. */
  readonly run: (sql: string, ...values: Value[]) => number;
  readonly all: <Row>(sql: string, ...values: Value[]) => Row[];
  /** Runs a query whose answer is one number. */
  readonly number: (sql: string, ...values: Value[]) => number;
}

/** How long a call keeps trying while another transaction is in its way, in ms. */
const BUSY_DEADLINE = 30_000;
const LONGEST_PAUSE = 16;

const connections = new WeakMap<SqliteDatabase, Connection>();

/** Gives the same connection for the same database. */
export function connect(db: SqliteDatabase): Connection {
  const connection = connections.get(db) ?? wrap(db);
  connections.set(db, connection);
  return connection;
}

function wrap(db: SqliteDatabase): Connection {
  const statements = new Map<string, SqliteStatement>();
  const prepared = (sql: string): SqliteStatement => {
    const statement = statements.get(sql) ?? db.prepare(sql);
    statements.set(sql, statement);
    return statement;
  };
  return {
    exec: (script) => void db.exec(script),
    run: (sql, ...values) => Number(prepared(sql).run(...values).changes),
    all: <Row>(sql: string, ...values: Value[]) => prepared(sql).all(...values) as Row[],
    number: (sql, ...values) => Number(Object.values(prepared(sql).all(...values)[0] as object)[0]),
  };
}

/**
 * Runs `body` in a transaction. An `immediate` one takes the write lock first, so it never has to upgrade.
 * `body` is synchronous, so nothing else that uses the connection can slip inside.
 */
export function transaction<T>(db: Connection, mode: 'deferred' | 'immediate', body: () => T): T {
  return atomically(db, { begin: `begin ${mode}`, commit: 'commit', rollback: 'rollback' }, body);
}

/** Runs `body` inside a transaction that is open, and undoes only that if it throws. */
export function savepoint<T>(db: Connection, body: () => T): T {
  return atomically(
    db,
    { begin: 'savepoint juggle', commit: 'release juggle', rollback: 'rollback to juggle; release juggle' },
    body,
  );
}

function atomically<T>(db: Connection, sql: Record<'begin' | 'commit' | 'rollback', string>, body: () => T): T {
  db.exec(sql.begin);
  try {
    const result = body();
    db.exec(sql.commit);
    return result;
  } catch (error) {
    try {
      db.exec(sql.rollback);
    } catch {
      // After some errors, such as a full disk, SQLite has rolled back already.
    }
    throw error;
  }
}

/** The path of the database. It is empty for one in memory. */
export function fileOf(db: Connection): string {
  return db.all<{ file: string }>('pragma database_list')[0]?.file ?? '';
}

/** Whether the connection has a transaction open. The drivers have no one way to ask. */
export function isInTransaction(db: Connection): boolean {
  try {
    return transaction(db, 'deferred', () => false);
  } catch (error) {
    if (isBusy(error)) return true;
    throw error;
  }
}

/**
 * Whether another connection holds the lock, or its user has a transaction open on this one. Each driver has its own
 * codes, but all keep SQLite's messages.
 */
export function isBusy(error: unknown): boolean {
  return /database is locked|(within|inside) a transaction/.test(String(error));
}

/**
 * Makes `attempt` in a later turn of the event loop, and repeats it while the database is busy. Unlike
 * `busy_timeout`, this leaves the loop running.
 */
export async function whenUnlocked<T>(attempt: () => T): Promise<T> {
  // Calls that are awaited in a row would otherwise keep timers from firing, and `libsql` from freeing its results.
  await nextTurn();
  const deadline = performance.now() + BUSY_DEADLINE;
  for (let pause = 1; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
    try {
      return attempt();
    } catch (error) {
      if (!isBusy(error) || performance.now() > deadline) throw error;
    }
    await delay(pause * Math.random());
  }
}
