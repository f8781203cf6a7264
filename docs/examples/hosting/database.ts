import type pg from 'pg';

export const TABLES = `
  create table clusters (name text primary key, customer text, disks integer not null default 1);
  create table applied (key text primary key);
  create table billing (ending text primary key, execution text not null, customer text, status text not null)`;

export async function inTransaction(pool: pg.Pool, work: (client: pg.PoolClient) => Promise<void>): Promise<void> {
  const client = await pool.connect();
  try {
    await client.query('begin');
    await work(client);
    await client.query('commit');
  } catch (error) {
    await client.query('rollback');
    throw error;
  } finally {
    client.release();
  }
}

/** Runs `sql` unless it has been run under this `key`. */
export function writeOnce(pool: pg.Pool, key: string, sql: string, values: unknown[]): Promise<void> {
  return inTransaction(pool, async (client) => {
    const { rowCount } = await client.query('insert into applied (key) values ($1) on conflict do nothing', [key]);
    if (rowCount === 1) await client.query(sql, values);
  });
}
