import pg from 'pg';
import { postgresStore } from 'rxjs-juggle/postgres';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import type { Filter, Store } from '../../src/engine/store/Store.js';
import {
  cancel,
  claim,
  expectClaim,
  listIds,
  moveTo,
  park,
  pause,
  setLimit,
  signal,
  submit,
} from '../../src/testing/store/calls.js';
import {
  appending,
  definition,
  LONG,
  numbered,
  parking,
  scheduleContent,
  summary,
} from '../../src/testing/store/fixtures.js';
import { postgres } from '../support/postgres.js';
import { describeWith } from '../support/programs.js';
import { useCluster } from './cluster.js';

const filters: Filter[] = [
  ...[undefined, ['failed' as const]].flatMap((status) =>
    [undefined, 'refund'].flatMap((saga) => [undefined, 'ann'].map((owner) => ({ status, saga, owner }))),
  ),
  { version: 2 },
  { partition: 'line', status: ['stuck'] },
  { waitingForSignal: true, saga: 'order' },
  { waitingForSignal: false, saga: 'other' },
  { createdAfter: 600 },
  { createdBefore: 1 },
  { finishedBefore: 1 },
];

let created = 0;
const calls: Record<string, (store: Store) => Promise<unknown>> = {
  async 'a whole execution'(store) {
    const id = `new${created++}`;
    await submit(store, [id], {
      partition: id,
      labels: { of: id },
      supersede: { key: id, records: ['over'], summary: summary('cancelled') },
    });
    await store.moveLeases(await claim(store), LONG);
    await moveTo(store, id, 'running');
    await park(store, id, 1, 2);
    await signal(store, id, 'go');
    await cancel(store, id);
    await moveTo(store, id, 'cancelled');
    await store.blockedBy([id]);
  },
  async 'a create behind a long line, with a rising priority'(store) {
    await submit(store, [`new${created++}`], { partition: 'line', priority: created });
  },
  async 'an ending and its delivery'(store) {
    await store.configure({ type: 'subscribe', name: 'billing', saga: 'billed' });
    await submit(store, [`new${created}`], { saga: 'billed' });
    await moveTo(store, `new${created++}`, 'completed');
    await store.moveEndings((await store.claimEndings({ subscription: 'billing', limit: 5, lease: LONG }))!, undefined);
  },
  async 'a schedule'(store) {
    await store.writeSchedules([{ name: `new${created++}`, revision: undefined, content: scheduleContent() }]);
    await store.readSchedules({ type: 'due', sagas: ['order'], except: [], limit: 5 });
    await store.readSchedules({ type: 'page', owner: 'ann', limit: 5 });
  },
  'a claim beside a paused saga': (store) => claim(store, { sagas: [definition('other')] }),
  prune: (store) => store.prune({ saga: 'order', finishedBefore: 1 }, 5),
  ...Object.fromEntries(
    filters.map((filter) => [`list ${JSON.stringify(filter)}`, (store: Store) => store.list(filter, { limit: 5 })]),
  ),
  count: (store) => store.count({}, 5),
};

/** Adds 5,000 executions of one kind, which all have one label. */
const fill = (kind: string) => `
  with added as (
    insert into juggle_executions
      (position, id, version, detail, cancellable, created_at, labels, saga, owner, status, partition, waiting, finished_at, waiting_for_signal)
    select nextval('juggle_positions'), gen_random_uuid(), 1, '', false, 2, '{"tier": "free"}', ${kind} from generate_series(1, 5000)
    returning position, id
  ), labelled as (insert into juggle_labels select position, 'tier', 'free', id from added)
  insert into juggle_writes select position, 0, 0, '' from added`;

const FILL_OTHERS = `
  insert into juggle_endings (id, subscription, execution_id, saga, status)
  select nextval('juggle_positions'), 'unread', '', '', '' from generate_series(1, 5000);
  insert into juggle_schedules (revision, id, saga, owner, next_at, timing, detail)
  select 1, gen_random_uuid(), 'other', 'bob', 1, '', '' from generate_series(1, 5000)`;

describeWith(postgres, "postgresStore's plans", () => {
  const { server, setup, begin } = useCluster({ autovacuum: 'off' });

  /** How much a counter of a schema's tables and indexes grows during `work`, which must use the pool's one connection. */
  async function growthIn(pool: pg.Pool, schema: string, counter: string, work: () => Promise<unknown>) {
    const sql = `select sum(pg_stat_get_xact_${counter}(oid)) from pg_class where relnamespace = $1::regnamespace`;
    const count = async () => Number((await pool.query(sql, [schema])).rows[0].sum);
    await pool.query('begin');
    const before = await count();
    await work();
    const after = await count();
    await pool.query('commit');
    return after - before;
  }

  describe.each(['stale', 'uniform'])('with %s statistics', (statistics) => {
    let pool: pg.Pool;
    let store: Store;
    const growth = (counter: string, work: () => Promise<unknown>) => growthIn(pool, statistics, counter, work);
    afterAll(() => pool.end());

    beforeAll(async () => {
      pool = new pg.Pool({ ...server().config, max: 1, options: `-c search_path=${statistics}` });
      // A hint would fill the pool, and send a renewal to another connection, whose counters are not read.
      store = postgresStore(pool, { schema: statistics, notify: false });
      await submit(store, ['head'], { partition: 'line', labels: { tier: 'free', zone: 'eu' } });
      await moveTo(store, 'head', 'stuck');
      await pause(store, true, 'other');
      // The connection makes its plans while the tables are known to be tiny.
      await pool.query('vacuum analyze');
      for (const call of Object.values(calls)) await call(store);
      await pool.query(fill(`'order', 'bob', 'failed', null, false, 5, false`));
      await pool.query(fill(`'order', 'bob', 'pending', 'line', true, null, false`));
      await pool.query(FILL_OTHERS);
      // With one saga and one owner, filtering by either seems to narrow nothing.
      if (statistics === 'uniform') await pool.query('analyze');
      await pool.query(fill(`'other', null, 'pending', null, false, null, true`));
    });

    it.each(Object.entries(calls))('read few rows for %s', async (_name, call) => {
      expect(await growth('tuples_returned', () => call(store))).toBeLessThan(150);
    });

    it.each<Filter>([
      { labels: { tier: 'free', zone: 'eu' } },
      { labels: { tier: 'free' }, status: ['stuck'] },
      { labels: { tier: 'free' }, idPrefix: 'hea' },
    ])('read only a sample of the longer paths for %j', async (filter) => {
      const list = async () => expect(await listIds(store, filter, { limit: 5 })).toEqual(['head']);
      expect(await growth('tuples_returned', list)).toBeLessThan(2_100);
    });

    it('leave the indexes alone for a claim, a heartbeat and a step', async () => {
      const ids = numbered('hot', 40);
      await submit(store, ids);
      await moveTo(store, 'hot00039', 'running');
      const updates = await growth('tuples_hot_updated', async () => {
        await store.moveLeases(await claim(store, { except: ids.slice(0, -1) }), LONG);
        await moveTo(store, 'hot00039', 'running');
      });
      expect(updates).toBe(3);
    });

    it('look into few queues for a worker with many limited sagas, and keep the order of claims', async () => {
      const sagas = numbered('many', 100).map((name) => definition(name));
      const [first, second, third] = sagas.map(({ name }) => name);
      // What the worker cannot run stands at the front, and outlasts the first look.
      await submit(store, numbered('foreign', 3), { saga: first, version: 9, priority: 2e6 });
      for (const { name } of sagas) {
        await setLimit(store, { saga: name, maxActive: 1 });
        await submit(store, [name], { saga: name, priority: 1e6 });
      }
      const claimed = async (limit: number) => (await claim(store, { sagas, limit })).map(({ id }) => id);
      expect(await claimed(2)).toEqual([first, second]);
      await pool.query(`delete from juggle_executions where version = 9`);

      await store.write([parking(second!, 1, 1, { wakeIn: 0 })]);
      const lookups = await growth('numscans', async () => expect(await claimed(2)).toEqual([second, third]));
      expect(lookups).toBeLessThan(sagas.length);
    });

    it("read few rows for a claim behind an owner's backlog, once it is held", async () => {
      const sagas = [definition('quota')];
      await pool.query(fill(`'quota', 'bob', 'pending', null, false, null, false`));
      await setLimit(store, { saga: 'quota', maxActivePerOwner: 1 });
      const [first] = await claim(store, { sagas });
      await claim(store, { sagas });
      await moveTo(store, first.id, 'completed');
      const next = async () => expect(await claim(store, { sagas })).toHaveLength(1);
      expect(await growth('tuples_returned', next)).toBeLessThan(150);
    });
  });

  it('step over what an open transaction keeps only now and then, and still find what was freed below it', async () => {
    const { pool, schema } = setup({ max: 1 });
    const store = postgresStore(pool, { schema, notify: false });
    await submit(store, ['old']);
    const leases = await claim(store);
    await begin('begin; select txid_current()');
    const ids = numbered('e', 2_000);
    await submit(store, ids);
    await store.write(ids.map((id) => appending(id, 0, 1, { summary: summary('completed') })));
    await submit(store, ['a', 'b', 'c']);

    const now = vi.spyOn(performance, 'now').mockReturnValue(0);
    onTestFinished(() => now.mockRestore());
    const cost = (id: string) =>
      growthIn(pool, schema, 'tuples_returned', () => expectClaim(store, `of ${id}`, [id], { limit: 1 }));
    expect(await cost('a')).toBeGreaterThan(2_000);
    expect(await cost('b')).toBeLessThan(50);
    now.mockReturnValue(1_000);
    expect(await cost('c')).toBeGreaterThan(2_000);

    await store.moveLeases(leases, undefined);
    await expectClaim(store, 'of what was freed', ['old']);
  });
});
