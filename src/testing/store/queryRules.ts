import type { Filter, Page, Store } from '../../engine/store/Store.js';
import { byStatus, STATUSES } from '../../engine/store/storeRules.js';
import { expectEqual } from '../expectEqual.js';
import { cancel, listIds, moveTo, read, type StoreRules, submit } from './calls.js';
import { ALL, appending, execution, idsOf, ODD_TEXT, summary } from './fixtures.js';

/** Stores one execution for each subset of `traits`, and gives each with the filter that its traits make. */
async function submitSubsets(store: Store): Promise<{ bits: number; id: string; filter: Filter }[]> {
  const labels = { plan: 'pro' };
  const traits = { partition: 'p', waitingForSignal: true, status: ['stuck'], saga: 'refund', owner: 'ann', labels };
  const subsets = Array.from({ length: 2 ** Object.keys(traits).length }, (_, bits) => {
    const filter: Filter = Object.fromEntries(Object.entries(traits).filter((_trait, index) => bits & (1 << index)));
    return { bits, id: `[${Object.keys(filter).join()}]`, filter };
  });
  await store.create(
    subsets.map(({ id, filter: { partition, saga = 'order', owner, labels } }) =>
      execution(id, { partition, saga, owner, labels }),
    ),
  );
  await store.write(
    subsets.map(({ id, filter: { status, waitingForSignal = false } }) =>
      appending(id, 0, 1, { summary: summary(status?.[0] ?? 'running', { waitingForSignal }) }),
    ),
  );
  return subsets;
}

export const queryRules: StoreRules = {
  async 'list pages from the newest to the oldest'(store) {
    await submit(store, ['c', 'a', 'e', 'b', 'd'], { owner: 'ann', partition: 'p', labels: { plan: 'pro' } });
    await moveTo(store, 'a', 'cancelled');
    await cancel(store, 'd');
    const page = await store.list({}, { limit: 2 });
    expectEqual('the first page', idsOf(page), ['d', 'b']);
    expectEqual('the rest', await listIds(store, {}, { before: page[1]?.position }), ['e', 'a', 'c']);
    const { id, saga, version, owner, partition, labels, createdAt, position, priority, summary } =
      (await read(store, 'd')) ?? {};
    const identity = { id, saga, version, owner, partition, labels, createdAt };
    expectEqual('an entry', page[0], { ...identity, position, priority, summary, cancelRequested: true });
  },

  async 'list pages back'(store) {
    await submit(store, 'abcdef'.split(''));
    for (const id of 'bf') await moveTo(store, id, 'cancelled');
    const [a, e] = (await store.read([{ id: 'a' }, { id: 'e' }])).map((stored) => stored?.position);
    const ids = async (filter: Filter, page: Page): Promise<string> => (await listIds(store, filter, page)).join('');
    expectEqual('the page after the oldest', await ids({}, { after: a, limit: 3 }), 'dcb');
    expectEqual('the newest page', await ids({}, { after: e, limit: 3 }), 'f');
    expectEqual('a page with a filter', await ids({ status: ['pending'] }, { after: a, limit: 2 }), 'dc');
    expectEqual('one with two statuses', await ids({ status: ['pending', 'cancelled'] }, { after: a, limit: 2 }), 'cb');
  },

  async 'list and count apply every combination of filters'(store) {
    const subsets = await submitSubsets(store);
    for (const { bits, id, filter } of subsets) {
      const expected = idsOf(subsets.filter((one) => (one.bits & bits) === bits)).reverse();
      expectEqual(`the list by ${id}`, await listIds(store, filter), expected);
      const { running, stuck } = await store.count(filter, ALL);
      expectEqual(`the count by ${id}`, running + stuck, expected.length);
    }
  },

  async 'a filter takes several statuses, a version and times'(store) {
    await store.create(
      STATUSES.map((id, index) => execution(id, { version: 1 + (index % 2), createdAt: 100 - index })),
    );
    for (const status of STATUSES) await moveTo(store, status, status);
    const newestFirst = (keep: (index: number) => boolean): string[] =>
      STATUSES.filter((_, index) => keep(index)).reverse();

    const chosen = newestFirst((index) => index % 3 === 0);
    expectEqual(
      'the list by statuses',
      await listIds(store, { status: STATUSES.filter((it) => chosen.includes(it)) }),
      chosen,
    );
    expectEqual(
      'the list by version',
      await listIds(store, { version: 2 }),
      newestFirst((index) => index % 2 === 1),
    );
    const between = await listIds(store, { createdAfter: 96, createdBefore: 99 });
    expectEqual(
      'the list between two moments',
      between,
      newestFirst((index) => index === 2 || index === 3),
    );
    const finished = await listIds(store, { finishedBefore: 1_001 });
    expectEqual('those that finished', finished.sort(), ['cancelled', 'completed', 'discarded', 'failed']);
    expectEqual('those that finished earlier', await listIds(store, { finishedBefore: 1_000 }), []);
  },

  async 'a filter needs each of its labels, and takes them as text'(store) {
    const labelled = { a: { plan: 'pro', zone: 'eu' }, b: { plan: 'pro' }, c: { zone: 'pro' }, d: { [ODD_TEXT]: '' } };
    const lookalikes = { e: { 'plan=pro': '' }, f: { plan: 'pro=' }, g: { pla: 'npro' }, h: { plan: 'PRO' } };
    await store.create(Object.entries({ ...labelled, ...lookalikes }).map(([id, labels]) => execution(id, { labels })));
    await submit(store, ['none']);
    const ids = async (labels: Filter['labels']): Promise<string> => (await listIds(store, { labels })).join();
    expectEqual('the list by one label', await ids(labelled.b), 'b,a');
    expectEqual('the list by two', await ids({ zone: 'eu', plan: 'pro' }), 'a');
    expectEqual('the list by an odd one', await ids(labelled.d), 'd');
    expectEqual('the list by one that holds a separator', await ids(lookalikes.e), 'e');
    expectEqual('the list by a wildcard', await ids({ plan: '%' }), '');
  },

  async "a filter takes an id's prefix as text"(store) {
    await submit(store, ['order', 'order-1', 'order_2', 'Order-3', 'orders', 'ordes', 'my-order', 'order🦄']);
    const ids = async (idPrefix: string): Promise<string> => (await listIds(store, { idPrefix })).join();
    expectEqual('the list by a prefix', await ids('order'), 'order🦄,orders,order_2,order-1,order');
    expectEqual('the list by one with an underscore', await ids('order_'), 'order_2');
    expectEqual('the lists by wildcards', [await ids('%'), await ids('*'), await ids('\\')], ['', '', '']);
  },

  async 'each write says anew whether an execution waits for a signal'(store) {
    await submit(store, ['a', 'b', 'c']);
    for (const id of 'abc') await moveTo(store, id, 'running', { waitingForSignal: true });
    await moveTo(store, 'b', 'running');
    await moveTo(store, 'c', 'cancelled');
    expectEqual('those that wait', await listIds(store, { waitingForSignal: true }), ['a']);
    expectEqual('those that do not', await listIds(store, { waitingForSignal: false }), ['c', 'b']);
  },

  async 'count counts each status by itself, up to the cap'(store) {
    const others = { ...byStatus(() => 0), running: 1, discarded: 1 };
    await submit(store, 'abcdefg'.split(''));
    await moveTo(store, 'a', 'discarded');
    await moveTo(store, 'g', 'running');
    expectEqual('the counts', await store.count({}, 99), { ...others, pending: 5 });
    expectEqual('those under a cap', await store.count({}, 2), { ...others, pending: 2 });
    expectEqual('those of two statuses', await store.count({ status: ['running', 'discarded'] }, 99), others);
  },
};
