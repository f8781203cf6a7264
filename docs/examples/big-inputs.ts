import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { Pool } from 'pg';
import QueryStream from 'pg-query-stream';
import { count, lastValueFrom, noop } from 'rxjs';
import { juggleFrom } from 'rxjs-juggle';

export interface User {
  id: number;
  email: string;
}

/** Gives the number of users that it indexed. */
export async function indexUsers(pool: Pool, index: (user: User) => Promise<void>) {
  const client = await pool.connect();
  try {
    const rows = client.query(new QueryStream('SELECT id, email FROM users', [], { batchSize: 1_000 }));
    return await lastValueFrom(juggleFrom(rows, (user: User) => index(user), { maxConcurrent: 16 }).pipe(count()));
  } finally {
    client.release();
  }
}

/** Gives the number of lines that it imported. */
export async function importLines(path: string, save: (line: string) => Promise<void>) {
  const unzipped = pipeline(createReadStream(path), createGunzip(), noop); // Its errors come out of `lines`.
  const lines = createInterface({ input: unzipped, crlfDelay: Infinity });
  try {
    return await lastValueFrom(juggleFrom(lines, (line) => save(line), { maxConcurrent: 16 }).pipe(count()));
  } finally {
    unzipped.destroy(); // Closing a readline leaves its input open.
  }
}
