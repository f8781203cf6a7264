// What the rate case and its worker processes both need.
import pg from 'pg';
import { defineSaga } from 'rxjs-juggle';
import { postgresStore } from 'rxjs-juggle/postgres';

export const rate = { name: 'cloud', count: 100, per: 1_000 };

/** Its step tells the parent when it started. */
export const saga = defineSaga('call').step('call', { execute: () => void process.send?.(Date.now()), rate });

export const storeAt = (connectionString: string) =>
  postgresStore(new pg.Pool({ connectionString, allowExitOnIdle: true }));
