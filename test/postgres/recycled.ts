import type pg from 'pg';
import { postgresStore } from 'rxjs-juggle/postgres';

let schemas = 0;

/** Gives one schema again and again, each time migrated and empty. That is far quicker than a new one. */
export function recycled(pool: pg.Pool): () => Promise<string> {
  const schema = `recycled${schemas++}`;
  const tables = `select tablename from pg_tables where schemaname = $1 and tablename <> 'juggle_migrations'`;
  return async () => {
    await postgresStore(pool, { schema }).read([]);
    const { rows } = await pool.query(tables, [schema]);
    await pool.query(rows.map(({ tablename }) => `delete from ${schema}.${tablename};`).join(''));
    return schema;
  };
}
