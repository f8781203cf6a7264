// A backlog of one-step executions, beside Graphile Worker's jobs on the same PostgreSQL. Filling it is not timed.
import { EventEmitter } from 'node:events';
import { Logger, makeWorkerUtils, run, type WorkerEvents } from 'graphile-worker';
import pg from 'pg';
import { filter, lastValueFrom, take } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { createEngine } from 'rxjs-juggle/engine';
import { postgresStore } from 'rxjs-juggle/postgres';
import { startPostgres } from '../../support/postgres.js';
import { AT_ONCE } from '../callers.js';
import { compare, type Contender } from '../harness.js';

const COUNT = 10_000;
const BATCH = 1_000;

const server = await startPostgres();
const pool = new pg.Pool(server.config);
// Graphile Worker asks for both listeners.
pool.on('error', console.error).on('connect', (client) => client.on('error', console.error));

const empty = async () => {};
const engine = createEngine({
  sagas: [defineSaga('job').step('only', { execute: empty })],
  store: postgresStore(pool),
});

const ours: Contender = async (time) => {
  const batch = Array.from({ length: BATCH }, () => ({ saga: 'job' as const, input: undefined }));
  for (let filled = 0; filled < COUNT; filled += BATCH) await engine.submitMany(batch);
  const endings = engine.work({ maxConcurrent: AT_ONCE }).pipe(filter(({ type }) => type === 'completed'));
  await time(() => lastValueFrom(endings.pipe(take(COUNT))));
};

function graphile(schema: string, worker: GraphileConfig.WorkerOptions): Contender {
  const options = { pgPool: pool, schema, logger: new Logger(() => () => {}) };
  return async (time) => {
    const utils = await makeWorkerUtils(options);
    await utils.migrate();
    await utils.addJobs(Array.from({ length: COUNT }, () => ({ identifier: 'job', payload: {} })));
    await utils.release();
    // Without statistics its query for the next job sorts the whole backlog.
    await pool.query(`analyze ${schema}._private_jobs`);

    const events: WorkerEvents = new EventEmitter();
    let left = COUNT;
    const done = new Promise<void>((resolve) => events.on('job:complete', () => --left === 0 && resolve()));
    const settings = { concurrency: AT_ONCE, taskList: { job: empty }, crontab: '', noHandleSignals: true };
    let stop = empty;
    await time(async () => {
      ({ stop } = await run({ ...options, ...settings, events, preset: { worker } }));
      await done;
      // It deletes a job after it has told of its end.
      while ((await pool.query(`select from ${schema}._private_jobs limit 1`)).rowCount);
    });
    await stop();
  };
}

await compare(`A backlog of ${COUNT.toLocaleString('en')} with one empty step, ${AT_ONCE} at once`, {
  contenders: {
    PostgreSQL: ours,
    'Graphile Worker, by default': graphile('plain', {}),
    'Graphile Worker, batched': graphile('batched', {
      localQueue: { size: 500 },
      completeJobBatchDelay: 0,
      failJobBatchDelay: 0,
    }),
  },
  count: COUNT,
  unit: 'executions',
  targets: { 'Graphile Worker, by default': 2 },
  rounds: 3,
});

await pool.end();
await server.stop();
