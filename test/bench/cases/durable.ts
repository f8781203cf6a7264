// Durable executions of five empty steps, beside DBOS on the same PostgreSQL with its default durability.
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DBOS } from '@dbos-inc/dbos-sdk';
import { startPostgres } from '../../support/postgres.js';
import {
  AT_ONCE,
  complete,
  drive,
  execute,
  executeWatched,
  inOneProcess,
  submittingAhead,
  withWorker,
} from '../callers.js';
import { compare, type Contender, forkWorker, medianTimes, report } from '../harness.js';
import { launchDbos, postgresEngine, QUEUE, sqliteEngine } from './durable.shared.js';

const COUNT = 2_000;
const WATCHED = 'The same, awaited through watch';
const AHEAD = 'Submits run ahead of a new worker';
const AHEAD_WATCHED = 'Those, awaited through watch';
const DBOS_ITSELF = 'DBOS, in one process';

const children: ChildProcess[] = [];

async function startWorker(...args: string[]) {
  const child = forkWorker('durable.worker', args);
  children.push(child);
  await once(child, 'message');
  return child.on('message', (message) => Array.isArray(message) && message.forEach(complete));
}

async function inWorkerProcesses(count: number): Promise<Contender> {
  const schema = `workers${count}`;
  await Promise.all(Array.from({ length: count }, () => startWorker('juggle', server.url, schema, String(count))));
  const engine = postgresEngine(server.url, schema);
  return () => drive(COUNT, () => execute(engine));
}

/** From the call that submits to the worker's word that the first step runs. */
function untilFirstStep(worker: ChildProcess, submit: () => Promise<unknown>): Contender {
  return async (time) => {
    // At a random moment, so as not to fall into step with a poll.
    await sleep(100 + Math.random() * 1_000);
    await time(() => Promise.all([once(worker, 'message'), submit()]));
  };
}

const folder = mkdtempSync(join(tmpdir(), 'juggle-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
const server = await startPostgres();
const dbos = await launchDbos(server.url, 'submitter');

const times = await compare(`Five empty steps, ${AT_ONCE} at once, submission included`, {
  contenders: {
    'PostgreSQL, in one process': inOneProcess(postgresEngine(server.url, 'juggle'), COUNT),
    [WATCHED]: inOneProcess(postgresEngine(server.url, 'watched'), COUNT, executeWatched),
    [AHEAD]: submittingAhead(postgresEngine(server.url, 'ahead'), COUNT),
    [AHEAD_WATCHED]: submittingAhead(postgresEngine(server.url, 'ahead_watched'), COUNT, executeWatched),
    [DBOS_ITSELF]: () => drive(COUNT, dbos.five),
    'PostgreSQL, 1 worker process': await inWorkerProcesses(1),
    'PostgreSQL, 2 worker processes': await inWorkerProcesses(2),
    'PostgreSQL, 4 worker processes': await inWorkerProcesses(4),
    'SQLite, in one process': inOneProcess(sqliteEngine(join(folder, 'bench.db')), COUNT),
  },
  count: COUNT,
  unit: 'executions',
  targets: { [DBOS_ITSELF]: 11 },
  rounds: 5,
});
for (const [name, atLeast] of Object.entries({ [WATCHED]: 8, [AHEAD]: 7.5, [AHEAD_WATCHED]: 6 })) {
  report(`${name}, against DBOS`, times[DBOS_ITSELF]! / times[name]!, 'times as fast', { atLeast });
}

console.log('\nOne execution alone');
const alone = postgresEngine(server.url, 'alone');
await withWorker(alone, async () => {
  const { ours } = await medianTimes({ ours: () => executeWatched(alone) }, 301);
  report('from submit to the end of watch', ours, 'ms', { atMost: 15.4 });
});

console.log('\nFrom submission to the first step, on an idle worker in another process');
const idle = postgresEngine(server.url, 'idle');
const latency = await medianTimes(
  {
    ours: untilFirstStep(await startWorker('juggle', server.url, 'idle'), () => idle.submit('ping', undefined)),
    dbos: untilFirstStep(await startWorker('dbos', server.url), () =>
      DBOS.startWorkflow(dbos.ping, { queueName: QUEUE })(),
    ),
  },
  15,
);
report('PostgreSQL', latency.ours, 'ms', { atMost: latency.dbos });
report('a DBOS queue, which polls every second by default', latency.dbos, 'ms');

for (const child of children) child.disconnect();
await DBOS.shutdown();
await server.stop();
