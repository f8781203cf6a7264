// Fills the tables of the SQL stores directly, which is far quicker than submitting.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'libsql';
import pg from 'pg';
import type { Store } from 'rxjs-juggle/engine';
import { postgresStore } from 'rxjs-juggle/postgres';
import { sqliteStore } from 'rxjs-juggle/sqlite';
import { startPostgres } from '../support/postgres.js';

/** A store that has been migrated. */
export interface Seedable {
  readonly store: Store;
  /** Runs SQL on its tables. */
  readonly seed: (sql: string) => Promise<void>;
}

/** Opens an empty store under a name that is new. */
export type Open = (name: string) => Promise<Seedable>;

const PENDING = { version: '1', detail: `'{}'`, saga: `'order'`, status: `'pending'`, waiting: 'false' };

/** SQL for the executions `e<from>` to `e<to>`, with one record each. `columns` are expressions of their number, `n`. */
export function insertExecutions(from: number, to: number, columns: Record<string, string>): string {
  const all = { position: 'n', id: `'e' || n`, cancellable: 'true', created_at: 'n', ...PENDING, ...columns };
  const numbers = `with recursive numbers (n) as (select ${from} union all select n + 1 from numbers where n < ${to})`;
  return `
    ${numbers} insert into juggle_executions (${Object.keys(all).join()}) select ${Object.values(all).join()} from numbers;
    ${numbers} insert into juggle_writes (execution, seq, epoch, record) select n, 0, 0, '{}' from numbers;`;
}

/** The SQL is written for PostgreSQL. SQLite has other names for its tables, and keeps two more things up to date. */
function forSqlite(sql: string): string {
  return `${sql.replace(/juggle_(executions|schedules)/g, 'juggle_stored_$1').replaceAll('juggle_writes', 'juggle_records')};
    update juggle_stored_executions set started = 1 where status <> 'pending' and not started;
    replace into juggle_numbers select 'position', coalesce(max(position), 0) from juggle_executions`;
}

/** SQLite keeps labels as text, and indexes them by a trigger. */
function forPostgres(sql: string): string {
  return `${sql.replace(/'\{"[^']*\}'(?= (else|end))/g, '$&::jsonb')};
    insert into juggle_labels select position, key, value, id from juggle_executions, jsonb_each_text(labels)
    on conflict do nothing`;
}

/** Gives `use` stores in SQLite files, and deletes them afterwards. */
export async function onSqlite(use: (open: Open) => Promise<unknown>) {
  const folder = mkdtempSync(join(tmpdir(), 'juggle-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  await use(async (name) => {
    const db = new Database(join(folder, `${name}.db`));
    const store = sqliteStore(db);
    await store.listLimits();
    return { store, seed: async (sql) => void db.exec(forSqlite(sql)) };
  });
}

/** Gives `use` stores in the schemas of a new server, and stops it afterwards. */
export async function onPostgres(
  use: (open: Open, url: string) => Promise<unknown>,
  settings: Parameters<typeof startPostgres>[0] = {},
) {
  // Room for a whole seeding, so that no checkpoint runs beside what is timed.
  const server = await startPostgres({ max_wal_size: '8GB', ...settings });
  const pool = new pg.Pool(server.config);
  await use(async (schema) => {
    const store = postgresStore(pool, { schema });
    await store.listLimits();
    async function seed(sql: string) {
      await pool.query(`set local search_path = ${schema}; ${forPostgres(sql)};
        select setval('juggle_positions', greatest(max(position), nextval('juggle_positions'))) from juggle_executions`);
      // What autovacuum would have done while the tables grew.
      await pool.query(`vacuum analyze ${schema}.juggle_executions, ${schema}.juggle_writes, ${schema}.juggle_labels`);
    }
    return { store, seed };
  }, server.url);
  await pool.end();
  await server.stop();
}
