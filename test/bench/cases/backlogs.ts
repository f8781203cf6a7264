// What a backlog that cannot run yet costs a claim, or a submit.
// In a mixed backlog there are three priorities, and nine executions in ten are not yet due.
import assert from 'node:assert/strict';
import Database from 'libsql';
import { memoryStore, type Store, type StoreTypes } from 'rxjs-juggle/engine';
import { sqliteStore } from 'rxjs-juggle/sqlite';
import { claim, pause, setLimit } from '../../../src/testing/store/calls.js';
import { definition, LONG, numbered, parking, request } from '../../../src/testing/store/fixtures.js';
import { BATCH, claiming, CLAIMS, fill, finish } from '../claiming.js';
import { type Contender, medianTimes, report } from '../harness.js';
import { insertExecutions, onPostgres } from '../seed.js';

async function atLimit(store: Store, count: number, owners: number) {
  await store.configure({ type: 'limit', saga: 'order', maxActive: undefined, maxActivePerOwner: 1 });
  await fill(store, count, (n) => ({ owner: `busy${n % owners}` }));
  // They wait for a signal, so that no lease is live.
  const { claims } = await store.claim(request({ limit: owners }));
  await store.write(claims.map(({ id, epoch, seq }) => parking(id, epoch, seq, { wakeIn: undefined })));
}

async function against(plain: Store, name: string, full: Store, atMost: number) {
  const times = await medianTimes({ plain: claiming(plain), full: claiming(full) }, 15);
  report(`${name} (${(times.plain / CLAIMS).toFixed(2)} ms)`, times.full / times.plain, 'times', { atMost });
}

/** A store may set a backlog aside when it first meets it, so the first claim is timed by itself. */
async function behindOwners(open: (name: string) => Promise<Store>) {
  const backlogs = { '100,000 of an owner at its limit': [100_000, 1], '10,000 owners at theirs': [20_000, 10_000] };
  for (const [name, [count = 0, owners = 0]] of Object.entries(backlogs)) {
    const full = await open(`owners${owners}`);
    await atLimit(full, count, owners);
    await fill(full, 1, () => ({ owner: 'other' }));
    const began = performance.now();
    assert.equal((await full.claim(request({ limit: BATCH }))).claims.length, 1);
    const first = performance.now() - began;
    await against(await open(`plain${owners}`), name, full, 2);
    report('  the first claim, which must end within a poll', first, 'ms', { atMost: 1_000 });
  }
}

/** Each saga has a limit with room, and executions that wait for a worker. */
async function withLimitedSagas(store: Store, count: number): Promise<Contender> {
  const sagas = numbered('saga', count).map((name) => definition(name));
  for (const { name } of sagas) await setLimit(store, { saga: name, maxActive: 5 });
  await fill(store, 5_000, (n) => ({ saga: sagas[n % count]!.name }));
  return async (time) => {
    let claims: readonly StoreTypes.Claim[] = [];
    await time(async () => (claims = await claim(store, { sagas, limit: BATCH })));
    assert.equal(claims.length, BATCH);
    await finish(store, claims);
  };
}

/** Each submit has a higher priority than all before it. */
async function behindPartition(store: Store, count: number): Promise<Contender> {
  await fill(store, count, () => ({ partition: 'line' }));
  let priority = 0;
  return () => fill(store, 1, () => ({ partition: 'line', priority: ++priority }));
}

async function tenfold(open: (name: string) => Promise<Store>) {
  const growths = [
    ['1,000 limited sagas, against 100', withLimitedSagas, 100],
    ['a rising submit behind 5,000, against 500', behindPartition, 500],
  ] as const;
  for (const [name, contender, size] of growths) {
    const [few, many] = [await open(`few${size}`), await open(`many${size}`)];
    const times = await medianTimes({ few: await contender(few, size), many: await contender(many, 10 * size) }, 101);
    report(`${name} (${times.few.toFixed(2)} ms)`, times.many / times.few, 'times', { atMost: 2 });
  }
}

async function besidePaused(open: (name: string) => Promise<Store>) {
  const full = await open('paused');
  await pause(full, true, 'refund');
  await fill(full, 100_000, (n) => ({ saga: 'refund', delay: n % 2 }));
  await against(await open('unpaused'), '100,000 due of a paused saga', full, 1.1);
}

async function measure(open: (name: string) => Promise<Store>) {
  for (const part of [behindOwners, besidePaused, tenfold]) await part(open);
}

// Nothing is flushed to disk, as that would hide the differences.
const stores = { 'In memory': memoryStore, 'On SQLite': () => sqliteStore(new Database(':memory:')) };
for (const [where, newStore] of Object.entries(stores)) {
  console.log(`\n${where}: a claim of ${BATCH} behind a backlog, against a plain one`);
  const [few, many] = [newStore(), newStore()];
  const mixed = (n: number) => ({ priority: n % 3, delay: n % 10 === 0 ? 0 : LONG });
  await Promise.all([fill(few, 200, mixed), fill(many, 200_000, mixed)]);
  await against(few, '200,000 mixed, against 200', many, 1.5);
  await measure(async () => newStore());
}

await onPostgres(
  async (open) => {
    console.log(`\nOn PostgreSQL: a claim of ${BATCH} behind a backlog, against a plain one`);
    const [few, many] = [await open('few'), await open('many')];
    const mixed = { priority: 'n % 3', wake_at: `case when n % 10 > 0 then ${Date.now() + LONG} + n end` };
    await few.seed(insertExecutions(1, 1_000, mixed));
    await many.seed(insertExecutions(1, 1_000_000, mixed));
    await against(few.store, 'a million mixed, against 1,000', many.store, 1.5);
    await measure(async (name) => (await open(name)).store);
  },
  { fsync: 'off' },
);
