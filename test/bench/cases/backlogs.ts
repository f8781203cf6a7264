// What a backlog that cannot run yet costs a claim.
// In a mixed backlog there are three priorities, and nine executions in ten are not yet due.
import assert from 'node:assert/strict';
import Database from 'libsql';
import { memoryStore, type Store } from 'rxjs-juggle/engine';
import { sqliteStore } from 'rxjs-juggle/sqlite';
import { limit, LONG, parking, request } from '../../../src/testing/store/fixtures.js';
import { BATCH, claiming, CLAIMS, fill } from '../claiming.js';
import { medianTimes, report } from '../harness.js';
import { insertExecutions, onPostgres } from '../seed.js';

type Whole = Required<Store>;

async function atLimit(store: Whole, count: number, owners: number) {
  await store.setLimit(limit({ maxActivePerOwner: 1 }));
  await fill(store, count, (n) => ({ owner: `busy${n % owners}` }));
  // They wait for a signal, so that no lease is live.
  const claims = await store.claim(request({ limit: owners }));
  await Promise.all(claims.map(({ id, epoch, seq }) => store.park(id, parking(epoch, seq, { wakeIn: undefined }))));
}

async function against(plain: Whole, name: string, full: Whole, atMost: number) {
  const times = await medianTimes({ plain: claiming(plain), full: claiming(full) }, 15);
  report(`${name} (${(times.plain / CLAIMS).toFixed(2)} ms)`, times.full / times.plain, 'times', { atMost });
}

/** A store may set a backlog aside when it first meets it, so the first claim is timed by itself. */
async function behindOwners(open: (name: string) => Promise<Whole>) {
  const backlogs = { '100,000 of an owner at its limit': [100_000, 1], '10,000 owners at theirs': [20_000, 10_000] };
  for (const [name, [count = 0, owners = 0]] of Object.entries(backlogs)) {
    const full = await open(`owners${owners}`);
    await atLimit(full, count, owners);
    await fill(full, 1, () => ({ owner: 'other' }));
    const began = performance.now();
    assert.equal((await full.claim(request({ limit: BATCH }))).length, 1);
    const first = performance.now() - began;
    await against(await open(`plain${owners}`), name, full, 2);
    report('  the first claim, which must end within a poll', first, 'ms', { atMost: 1_000 });
  }
}

// Nothing is flushed to disk, as that would hide the differences.
const stores = { 'In memory': memoryStore, 'On SQLite': () => sqliteStore(new Database(':memory:')) };
for (const [where, newStore] of Object.entries(stores)) {
  console.log(`\n${where}: a claim of ${BATCH} behind a backlog, against a plain one`);
  const [few, many] = [newStore(), newStore()] as [Whole, Whole];
  const mixed = (n: number) => ({ priority: n % 3, delay: n % 10 === 0 ? 0 : LONG });
  await Promise.all([fill(few, 200, mixed), fill(many, 200_000, mixed)]);
  await against(few, '200,000 mixed, against 200', many, 1.5);
  await behindOwners(async () => newStore() as Whole);
}

await onPostgres(
  async (open) => {
    console.log(`\nOn PostgreSQL: a claim of ${BATCH} behind a backlog, against a plain one`);
    const [few, many] = [await open('few'), await open('many')];
    const mixed = { priority: 'n % 3', wake_at: `case when n % 10 > 0 then ${Date.now() + LONG} + n end` };
    await few.seed(insertExecutions(1, 1_000, mixed));
    await many.seed(insertExecutions(1, 1_000_000, mixed));
    await against(few.store, 'a million mixed, against 1,000', many.store, 1.5);
    await behindOwners(async (name) => (await open(name)).store);
  },
  { fsync: 'off' },
);
