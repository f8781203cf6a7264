import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { importLines, indexUsers } from '../../docs/examples/big-inputs.js';
import { heapAfterCollection } from '../support/heap.js';
import { postgres, type PostgresServer, startPostgres } from '../support/postgres.js';
import { describeWith } from '../support/programs.js';
import { raise } from '../support/timeline.js';

const MEGABYTE = 2 ** 20;

/** Work that is slower than its source, and that notes how far the heap has grown four times in `total` calls. */
function measuredWork(total: number) {
  const before = heapAfterCollection();
  const growth: number[] = [];
  let calls = 0;
  const work = async () => {
    if (++calls % (total / 4) === 1) growth.push(heapAfterCollection() - before);
    if (calls % 4 === 0) await setImmediate();
  };
  return { work, growth };
}

describeWith(postgres, 'a PostgreSQL cursor', () => {
  let server: PostgresServer;
  let pool: pg.Pool;
  const usersAre = (query: string) => pool.query(`CREATE OR REPLACE VIEW users AS ${query}`);

  beforeAll(async () => {
    server = await startPostgres();
    pool = new pg.Pool({ ...server.config, max: 1 });
  });
  afterAll(async () => {
    await pool.end();
    await server.stop();
  });

  it('gives a million rows in flat memory', { timeout: 120_000 }, async () => {
    await usersAre("SELECT id, id || '@example.com' AS email FROM generate_series(1, 1000000) id");
    const { work, growth } = measuredWork(1e6);
    expect(await indexUsers(pool, work)).toBe(1e6);
    expect(growth).toHaveLength(4);
    expect(Math.max(...growth)).toBeLessThan(8 * MEGABYTE);
  });

  it('is an error if it breaks midway', async () => {
    await usersAre('SELECT id, (1 / (id - 2500))::text AS email FROM generate_series(1, 5000) id');
    await expect(indexUsers(pool, async () => {})).rejects.toThrow('division by zero');
  });

  it('is closed if the work fails, so that its connection serves again', async () => {
    await usersAre("SELECT id, 'a' AS email FROM generate_series(1, 5000) id");
    await expect(indexUsers(pool, async () => raise('the index is down'))).rejects.toThrow('the index is down');
    expect(await indexUsers(pool, async () => {})).toBe(5_000);
  });
});

describe('a gzipped file', () => {
  function fileOf(bytes: Buffer): string {
    const folder = mkdtempSync(join(tmpdir(), 'lines-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, 'lines.gz'), bytes);
    return join(folder, 'lines.gz');
  }
  const zipped = (lines: number) => gzipSync(Buffer.alloc(lines * 200, `${'x'.repeat(198)}\r\n`), { level: 1 });

  it('gives 40 MB of lines in flat memory', { timeout: 60_000 }, async () => {
    const path = fileOf(zipped(200_000));
    const { work, growth } = measuredWork(200_000);
    expect(await importLines(path, work)).toBe(200_000);
    expect(growth).toHaveLength(4);
    expect(Math.max(...growth)).toBeLessThan(8 * MEGABYTE);
  });

  it('is an error if it is cut short, or missing', async () => {
    const path = fileOf(zipped(1_000).subarray(0, -100));
    await expect(importLines(path, async () => {})).rejects.toThrow('unexpected end of file');
    await expect(importLines(`${path}.missing`, async () => {})).rejects.toThrow('ENOENT');
  });
});
