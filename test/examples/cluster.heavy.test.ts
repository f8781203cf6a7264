import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import pg from 'pg';
import { expect, it, onTestFinished } from 'vitest';
import { eventsAfter, loadPosition, savePosition, SCHEMA } from '../../docs/examples/cluster/feed.js';
import { postgres, startPostgres } from '../support/postgres.js';
import { describeWith } from '../support/programs.js';
import { redis } from '../support/redis.js';

async function expectEveryRow(broker: string) {
  const { stdout } = await promisify(execFile)('npm', ['run', '--silent', 'example:cluster', '--', broker]);
  expect(stdout).toMatch(/Machine (.) leads\.\nKilled machine \1, the leader\.\nMachine (?!\1). leads\./);
  expect(stdout).toMatch(/Killed machine ., a consumer\./);
  expect(stdout).toMatch(/5000 of 5000 rows were handled, \d+ of them more than once/);
}

describeWith(postgres, 'the cluster example', () => {
  const title = 'handles every row, although the leader and a consumer are killed';
  it(title, { timeout: 240_000 }, () => expectEveryRow('sqs'));
  describeWith(redis, 'on Redis', () => void it(title, { timeout: 240_000 }, () => expectEveryRow('redis')));

  it('reads a row that commits after a later one, and never moves its checkpoint back', async () => {
    const server = await startPostgres();
    const pool = new pg.Pool(server.config).on('error', () => {});
    onTestFinished(() => pool.end().then(server.stop));
    await pool.query(SCHEMA);
    const start = await loadPosition(pool);

    const slow = await pool.connect();
    await slow.query(`begin; insert into events (payload) values ('slow')`);
    await pool.query(`insert into events (payload) values ('quick')`);
    const meanwhile = await eventsAfter(pool, start);
    await slow.query('commit');
    slow.release();
    expect(meanwhile.items).toEqual([]);

    const { items, cursor } = await eventsAfter(pool, start);
    expect(items.map(({ payload }) => payload)).toEqual(['slow', 'quick']);
    await savePosition(pool, cursor!);
    await savePosition(pool, items[0]!);
    expect(await loadPosition(pool)).toEqual(cursor);
  });
});
