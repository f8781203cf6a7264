// What SQLite's rollback journal costs against WAL, and how long it takes to migrate a million executions of 0.2.0.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'libsql';
import { defineSaga } from 'rxjs-juggle';
import { createEngine, type Engine } from 'rxjs-juggle/engine';
import { sqliteStore } from 'rxjs-juggle/sqlite';
import { AT_ONCE, execute, fiveSteps, inOneProcess, withWorker } from '../callers.js';
import { compare, type Contender, report } from '../harness.js';

const MILLION = 1_000_000;
const IN_A_ROW = 30;
/** As many as five steps leave. Only unfinished executions get them, since the migration reads no other log. */
const RECORDS = 13;

const folder = mkdtempSync(join(tmpdir(), 'juggle-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

/** The store chooses its journal by the version that the driver gives. */
function engineOn(version: string) {
  const db = new Database(join(folder, `${version}.db`));
  const prepare = (sql: string) => db.prepare(sql.replace('sqlite_version()', `'${version}'`));
  return createEngine({ sagas: [fiveSteps(defineSaga)], store: sqliteStore({ exec: (sql) => db.exec(sql), prepare }) });
}

function oneAtATime(engine: Engine): Contender {
  const inARow = async () => {
    for (let turn = 0; turn < IN_A_ROW; turn++) await execute(engine);
  };
  return (time) => withWorker(engine, () => time(inARow));
}

const [wal, rollback] = [engineOn('3.51.3'), engineOn('3.45.1')];
await compare(`Five empty steps, ${AT_ONCE} at once`, {
  contenders: { WAL: inOneProcess(wal, 1_000), 'a rollback journal': inOneProcess(rollback, 1_000) },
  count: 1_000,
  unit: 'executions',
  rounds: 5,
});
await compare('The same, one at a time', {
  contenders: { WAL: oneAtATime(wal), 'a rollback journal': oneAtATime(rollback) },
  count: IN_A_ROW,
  unit: 'executions',
  rounds: 5,
});

const db = new Database(join(folder, 'released.db'));
const upTo = (last: number) =>
  `with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < ${last})`;
db.exec(readFileSync('test/fixtures/release-0.2.0/sqlite.sql', 'utf8'));
db.exec(`pragma cache_size = -200000; ${upTo(MILLION)}
  insert into juggle_executions (position, id, saga, version, owner, status, finished_at, seq, waiting, cancellable, detail)
  select 100 + n, hex(randomblob(18)), 'order', 1, 'owner' || (n % 100), iif(n % 20, 'completed', 'running'),
    iif(n % 20, 1798200000350 + n, null), ${RECORDS}, false, false,
    json_object('v', 1, 'percent', 100, 'createdAt', 1798200000000 + n, 'startedAt', 1798200000002)
  from numbers;
  ${upTo((MILLION / 20) * RECORDS)}
  insert into juggle_records (execution, seq, epoch, record)
  select 120 + 20 * ((n - 1) / ${RECORDS}), (n - 1) % ${RECORDS}, 1, '{"v":1,"type":"stepStarted","at":1798200000002,"percent":0,"step":"charge"}'
  from numbers`);

const store = sqliteStore(new Database(join(folder, 'released.db')));
const began = performance.now();
await store.read([]);
console.log('\nThe migration from 0.2.0');
report('a million executions, one in twenty unfinished', (performance.now() - began) / 1_000, 's');
assert.equal((await store.count({ saga: 'order' }, MILLION)).running, MILLION / 20);
