// How the cost of a line grows with its length, when priorities or keys decide who is next.
import assert from 'node:assert/strict';
import { BehaviorSubject, count, lastValueFrom, range } from 'rxjs';
import { juggleMap, type JuggleMapConfig } from 'rxjs-juggle';
import { medianTimes, report } from '../harness.js';

const empty = async (input: number) => input;

/** Lets all of them join the line before the first starts. */
async function queueAndRun(total: number, order: JuggleMapConfig<number>) {
  const maxConcurrent = new BehaviorSubject(0);
  const done = lastValueFrom(range(0, total).pipe(juggleMap(empty, { ...order, maxConcurrent }), count()));
  maxConcurrent.next(64);
  assert.equal(await done, total);
}

const ORDERS: Record<string, JuggleMapConfig<number>> = {
  '1,000 priorities': { priority: (input) => ((input % 1_000) * 919) % 1_000 },
  '100,000 fair keys': { fairBy: (input) => input % 100_000 },
  '100,000 partitions': { partitionBy: (input) => input % 100_000 },
};

console.log('\nThe time for a million waiters, over that for 100,000');
for (const [name, order] of Object.entries(ORDERS)) {
  const { few, many } = await medianTimes(
    { few: () => queueAndRun(1e5, order), many: () => queueAndRun(1e6, order) },
    3,
  );
  report(`${name} (${Math.round(many)} ms)`, many / few, 'times', { atMost: 13 });
}
