// How long PostgreSQL takes to migrate a million executions of 0.2.0, one in twenty of them unfinished.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import pg from 'pg';
import { postgresStore } from 'rxjs-juggle/postgres';
import { startPostgres } from '../../support/postgres.js';
import { report } from '../harness.js';

const COUNT = 1_000_000;
/** As many as five steps leave. */
const RECORDS = 13;

const server = await startPostgres({ max_wal_size: '8GB' });
const loader = new pg.Client(server.config);
await loader.connect();
await loader.query(readFileSync('test/fixtures/release-0.2.0/postgres.sql', 'utf8'));
await loader.query(`set search_path = juggle;
  insert into juggle_executions (position, id, saga, version, owner, status, finished_at, seq, waiting, cancellable, detail)
  select 100 + n, gen_random_uuid(), 'order', 1, 'owner' || n % 100, case when n % 20 = 0 then 'running' else 'completed' end,
    case when n % 20 > 0 then 1798200000350 + n end, ${RECORDS}, false, false,
    format('{"v":1,"percent":100,"createdAt":%s,"startedAt":1798200000002}', 1798200000000 + n)
  from generate_series(1, ${COUNT}) n;
  insert into juggle_records (execution, seq, epoch, record)
  select 100 + n / ${RECORDS}, n % ${RECORDS}, 1, '{"v":1,"type":"stepStarted","at":1798200000002,"percent":0,"step":"charge"}'
  from generate_series(${RECORDS}, ${(COUNT + 1) * RECORDS - 1}) n`);
await loader.query('vacuum analyze');
await loader.query('checkpoint');
await loader.end();

const pool = new pg.Pool(server.config);
const store = postgresStore(pool);
const began = performance.now();
await store.read([]);
console.log('\nThe migration from 0.2.0');
report('a million executions', (performance.now() - began) / 1_000, 's');
assert.equal((await store.count({ saga: 'order' }, COUNT)).running, COUNT / 20);

await pool.end();
await server.stop();
