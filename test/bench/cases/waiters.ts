// How the cost of a line grows with its length, when priorities or keys decide who is next.
import assert from 'node:assert/strict';
import { BehaviorSubject, count, lastValueFrom, range } from 'rxjs';
import { juggleMap, type JuggleMapConfig } from 'rxjs-juggle';
import { median, report } from '../harness.js';

const empty = async (input: number) => input;

/** Lets all of them join the line before the first starts. Gives CPU time, which is steady enough for one long run. */
async function queueAndRun(total: number, order: JuggleMapConfig<number>) {
  const before = process.cpuUsage();
  const maxConcurrent = new BehaviorSubject(0);
  const done = lastValueFrom(range(0, total).pipe(juggleMap(empty, { ...order, maxConcurrent }), count()));
  maxConcurrent.next(64);
  assert.equal(await done, total);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

const ORDERS: Record<string, JuggleMapConfig<number>> = {
  '1,000 priorities': { priority: (input) => ((input % 1_000) * 919) % 1_000 },
  '100,000 fair keys': { fairBy: (input) => input % 100_000 },
  '100,000 partitions': { partitionBy: (input) => input % 100_000 },
};

console.log('\nThe CPU time for a million waiters, over that for 100,000');
for (const [name, order] of Object.entries(ORDERS)) {
  const short: number[] = [];
  for (let round = 0; round < 5; round++) short.push(await queueAndRun(1e5, order));
  // The first two warm up, and collect what the order before left behind.
  const [few, many] = [median(short.slice(2)), await queueAndRun(1e6, order)];
  report(`${name} (${Math.round(many)} ms)`, many / few, 'times', { atMost: 13 });
}
