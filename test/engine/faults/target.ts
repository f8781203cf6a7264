import type { Store } from 'rxjs-juggle/engine';
import { postgresStore } from 'rxjs-juggle/postgres';
import { sqliteStore } from 'rxjs-juggle/sqlite';
import { whenUnlocked } from '../../../src/sqlite/database.js';

/** Names a database in a way that can be handed to a child process. */
export type Target = { readonly file: string } | { readonly url: string; readonly schema: string };

/** Loads only the driver that it needs, which keeps a worker's start short. */
export async function open(target: Target) {
  if ('file' in target) {
    const { default: Database } = await import('libsql');
    const db = new Database(target.file);
    const store: Store = sqliteStore(db);
    const rows = async (sql: string): Promise<any[]> => whenUnlocked(() => db.prepare(sql).all());
    const exec = (sql: string) => whenUnlocked(() => void db.exec(sql));
    return { store, rows, exec, close: async () => void db.close() };
  }
  const { default: pg } = await import('pg');
  const pool = new pg.Pool({ connectionString: target.url, max: 3, connectionTimeoutMillis: 10_000 });
  const store: Store = postgresStore(pool, { schema: target.schema });
  const rows = async (sql: string): Promise<any[]> =>
    ((await pool.query(`set local search_path = ${target.schema}; ${sql}`)) as any).at(-1).rows;
  return { store, rows, exec: async (sql: string) => void (await rows(sql)), close: () => pool.end() };
}
