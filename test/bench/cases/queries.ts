// What an operator asks of a million executions, against the same of 20,000. SCALE=0.1 asks it of a tenth.
import assert from 'node:assert/strict';
import { lastValueFrom, takeWhile } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { createEngine } from 'rxjs-juggle/engine';
import { fiveSteps } from '../callers.js';
import { medianTimes, report } from '../harness.js';
import { insertExecutions, onPostgres, onSqlite, type Open } from '../seed.js';

const MANY = 1_000_000 * Number(process.env.SCALE ?? 1);
const CALLS = 20;
const PAGE = 20;

const five = fiveSteps(defineSaga, { execute() {} });

const WAITS = '(n <= 200 or n % 20 = 1)';

/**
 * One execution in 20 waits for a signal, one in 200 failed, and the others completed. The rare saga, owner, version and
 * label and the named partition are all among the oldest 400, so only an index finds them soon.
 */
const columns = {
  saga: `case when n <= 400 and n % 2 = 0 then 'refund' else 'order' end`,
  owner: `case when n <= 400 and n % 3 = 0 then 'ann' else 'owner' || n % 100 end`,
  partition: `case when n between 201 and 400 then 'line' else 'cluster' || n % 5000 end`,
  status: `case when ${WAITS} then 'running' when n % 200 = 0 then 'failed' else 'completed' end`,
  waiting_for_signal: WAITS,
  version: 'case when n <= 400 then 1 else 2 end',
  labels: `case when n <= 400 then '{"tier": "pro", "zone": "eu"}' else '{"zone": "eu"}' end`,
  finished_at: `case when not ${WAITS} then n end`,
};

async function filled(open: Open, count: number) {
  const { store, seed } = await open(`of${count}`);
  await seed(insertExecutions(1, count, columns));
  const engine = createEngine({ sagas: [five], store });
  await engine.submit('five', undefined, { id: 'told' });
  await lastValueFrom(engine.work({ maxConcurrent: 1 }).pipe(takeWhile(({ type }) => type !== 'completed')));
  const { newerCursor } = await engine.list({ cursor: (await engine.list({ partition: 'line' })).cursor });
  return { engine, newerCursor };
}

type Filled = Awaited<ReturnType<typeof filled>>;

const listing =
  (filters: Parameters<Filled['engine']['list']>[0]) =>
  async ({ engine }: Filled) =>
    assert.equal((await engine.list({ ...filters, limit: PAGE })).executions.length, PAGE);

const calls: Record<string, (on: Filled) => Promise<unknown>> = {
  count: ({ engine }) => engine.count(),
  'count by saga': ({ engine }) => engine.count({ saga: 'order' }),
  'count by a rare saga and owner': ({ engine }) => engine.count({ saga: 'refund', owner: 'ann' }),
  'count by a rare owner': ({ engine }) => engine.count({ owner: 'ann' }),
  'count by an owner of 1 in 100': ({ engine }) => engine.count({ owner: 'owner7' }),
  history: async ({ engine }) => assert.equal((await engine.history('told')).events.at(-1)?.type, 'completed'),
  'list by partition': listing({ partition: 'line' }),
  'list by partition, owner': listing({ partition: 'line', owner: 'ann' }),
  'list waiting for a signal': listing({ waitingForSignal: true }),
  'list waiting for a signal, by owner': listing({ waitingForSignal: true, owner: 'ann' }),
  'list waiting for a signal, by saga': listing({ waitingForSignal: true, saga: 'refund' }),
  'list not waiting for a signal': listing({ waitingForSignal: false }),
  'list by several statuses': listing({ status: ['failed', 'stuck'] }),
  'list by the start of many old ids': listing({ idPrefix: 'e1' }),
  'list by the start of a rare id': async ({ engine }) =>
    assert.equal((await engine.list({ idPrefix: 'tol' })).executions.length, 1),
  'list created after': listing({ createdAfter: 400 }),
  'list by version': listing({ version: 1 }),
  'list by a rare label': listing({ labels: { tier: 'pro' } }),
  'list by a common label and a rare one': listing({ labels: { zone: 'eu', tier: 'pro' } }),
  'list by a common label and a rare saga': listing({ labels: { zone: 'eu' }, saga: 'refund' }),
  'list created before': listing({ createdBefore: 400 }),
  'list created between': listing({ createdAfter: 10_000, createdBefore: 10_021 }),
  'list finished before': listing({ finishedBefore: 400 }),
  'count by a rare label': ({ engine }) => engine.count({ labels: { tier: 'pro' } }),
  'the start of listAll, by status and label': async ({ engine }) => {
    const all = engine.listAll({ status: 'running', labels: { zone: 'eu' } });
    assert.equal((await all[Symbol.asyncIterator]().next()).value.id, 'e1');
  },
  'list, paging back': (on) => listing({ cursor: on.newerCursor })(on),
};

async function measure(title: string, open: Open) {
  console.log(`\n${title}: ${MANY.toLocaleString('en')} executions, against 20,000`);
  const [few, many] = [await filled(open, 20_000), await filled(open, MANY)];
  for (const [name, call] of Object.entries(calls)) {
    const repeat = (on: Filled) => async () => {
      for (let turn = 0; turn < CALLS; turn++) await call(on);
    };
    const { small, large } = await medianTimes({ small: repeat(few), large: repeat(many) });
    report(`${name} (${(small / CALLS).toFixed(2)} ms)`, large / small, 'times', { atMost: 2 });
  }
}

await onSqlite((open) => measure('SQLite', open));
await onPostgres((open) => measure('PostgreSQL', open));
