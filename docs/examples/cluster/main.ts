// `npm run example:cluster [-- redis]`: three machines work through 5,000 rows, and two of them are killed on the way.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { startPostgres } from '../../../test/support/postgres.js';
import { brokerNamed } from './brokers.js';
import { SCHEMA } from './feed.js';

const ROWS = 5_000;
/** Rows keep arriving, so that the leader is always in the middle of its work. */
const ROWS_AT_ONCE = 500;
const PATIENCE = 60_000;

const [brokerName = 'sqs'] = process.argv.slice(2);
const broker = brokerNamed(brokerName);
const [postgres, queue] = await Promise.all([startPostgres(), broker.start()]);
const pool = new pg.Pool(postgres.config);
await pool.query(SCHEMA);
console.log(`PostgreSQL and ${broker.title} are running.`);

const machines = new Map<string, ChildProcess>();
let leader = '';
for (const name of ['A', 'B', 'C']) {
  const machine = fork(new URL('machine.ts', import.meta.url), [postgres.url, brokerName, ...queue.address]);
  machines.set(name, machine);
  machine.on('message', () => {
    leader = name;
    console.log(`Machine ${name} leads.`);
  });
}

async function tally(): Promise<{ handled: number; repeated: number }> {
  const { rows } = await pool.query(
    'select count(*)::int handled, count(*) filter (where times > 1)::int repeated from handled join events using (seq)',
  );
  return rows[0];
}

let written = 0;
async function runUntil(goal: number): Promise<void> {
  const deadline = Date.now() + PATIENCE;
  for (let handled = 0; handled < goal; { handled } = await tally()) {
    if (Date.now() > deadline) throw new Error(`Only ${handled} of ${written} rows were handled`);
    if (written < ROWS && written - handled < ROWS_AT_ONCE) {
      await pool.query(`insert into events (payload) select 'hello' from generate_series(1, $1)`, [ROWS_AT_ONCE]);
      written += ROWS_AT_ONCE;
    }
    await sleep(50);
  }
}

function kill(name: string, role: string): void {
  machines.get(name)?.kill('SIGKILL');
  machines.delete(name);
  console.log(`Killed machine ${name}, ${role}.`);
}

try {
  await runUntil(ROWS * 0.3);
  kill(leader, 'the leader');
  await runUntil(ROWS * 0.7);
  kill(
    [...machines.keys()].find((name) => name !== leader)!,
    'a consumer',
  );
  await runUntil(ROWS);
  // What the dead had done but not acked comes again when its lease runs out.
  while (!(await queue.isDrained())) await sleep(100);
} finally {
  const survivors = [...machines.values()].filter(({ connected }) => connected);
  for (const machine of survivors) machine.disconnect();
  await Promise.all(survivors.map((machine) => once(machine, 'exit')));

  const { handled, repeated } = await tally();
  console.log(`${handled} of ${ROWS} rows were handled, ${repeated} of them more than once.`);
  await pool.end();
  await Promise.all([postgres.stop(), queue.stop()]);
}
