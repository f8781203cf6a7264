// Whether a store slows down as it fills: each call on a large store, against the same call on a small one.
import assert from 'node:assert/strict';
import type { Store, StoreTypes } from 'rxjs-juggle/engine';
import { read, submit } from '../../../src/testing/store/calls.js';
import { numbered, request } from '../../../src/testing/store/fixtures.js';
import { medianTimes, report } from '../harness.js';
import { insertExecutions, onPostgres, onSqlite, type Open } from '../seed.js';

const SMALL = { finished: 1_000, waiting: 1_000 };
const LARGE = { finished: 1_000_000, waiting: 100_000 };
const CALLS = 100;
const PAGE = 20;

type Size = typeof SMALL;

/**
 * Only the oldest 100 executions match all three filters, and each later one matches two: no index that lacks a filter
 * finds them soon.
 */
function fill({ finished, waiting }: Size): string {
  const unless = (turn: number, match: string, other: string) =>
    `case when n > 100 and n % 3 = ${turn} then '${other}' else '${match}' end`;
  const [saga, owner, status] = [
    unless(0, 'refund', 'order'),
    unless(1, 'ann', 'bob'),
    unless(2, 'failed', 'completed'),
  ];
  const ended = { cancellable: 'false', finished_at: 'n' };
  return [
    insertExecutions(1, finished, { ...ended, saga, owner, status }),
    insertExecutions(finished + 1, finished + 1, { ...ended, status: `'stuck'`, partition: `'line'` }),
    insertExecutions(finished + 2, finished + waiting + 1, { partition: `'line'`, waiting: 'true' }),
  ].join('');
}

const lists = [undefined, 'failed' as const].flatMap((status) =>
  [undefined, 'refund'].flatMap((saga) =>
    [undefined, 'ann'].map((owner): StoreTypes.Filter => ({ status: status && [status], saga, owner })),
  ),
);

const calls: Record<string, (store: Store, size: Size, turn: number) => Promise<void>> = {
  async 'claim and release'(store) {
    const { claims } = await store.claim(request());
    assert.equal(claims.length, 10);
    await store.moveLeases(claims, undefined);
  },
  async read(store, { finished }, turn) {
    assert.ok(await read(store, `e${1 + ((turn * 7_919) % finished)}`));
  },
  async 'list, a late page'(store) {
    assert.equal((await store.list({}, { before: 500, limit: PAGE })).length, PAGE);
  },
};
for (const query of lists) {
  const filters = (['status', 'saga', 'owner'] as const).filter((key) => query[key]);
  calls[`list by ${filters.join(', ') || 'nothing'}`] = async (store) => {
    assert.equal((await store.list(query, { limit: PAGE })).length, PAGE);
  };
}

async function measure(title: string, open: Open) {
  console.log(`\n${title}: a million finished and 100,000 waiting in one partition, against a thousand of each`);
  const filled = async (name: string, size: Size) => {
    const { store, seed } = await open(name);
    await seed(fill(size));
    await submit(store, numbered('ready', 10));
    return store;
  };
  const stores = { small: await filled('small', SMALL), large: await filled('large', LARGE) };

  for (const [name, call] of Object.entries(calls)) {
    const repeat = (store: Store, size: Size) => async () => {
      for (let turn = 0; turn < CALLS; turn++) await call(store, size, turn);
    };
    const { small, large } = await medianTimes({
      small: repeat(stores.small, SMALL),
      large: repeat(stores.large, LARGE),
    });
    report(`${name} (${(small / CALLS).toFixed(2)} ms)`, large / small, 'times', { atMost: 2 });
  }
}

await onSqlite((open) => measure('SQLite', open));
await onPostgres((open) => measure('PostgreSQL', open));
