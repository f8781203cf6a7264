import { STATUSES } from '../../engine/store/storeRules.js';
import { expectEqual } from '../expectEqual.js';
import { listIds, moveTo, read, signal, type StoreRules, submit } from './calls.js';
import { ALL, execution } from './fixtures.js';

export const pruneRules: StoreRules = {
  async 'prune deletes only what finished before the given time'(store) {
    await submit(store, [...STATUSES, 'late']);
    for (const status of STATUSES) await moveTo(store, status, status);
    await moveTo(store, 'late', 'completed', { finishedAt: 1_000.5 });
    expectEqual('the first count', await store.prune({ finishedBefore: 1_000.5 }, 3), 3);
    expectEqual('the second count', await store.prune({ finishedBefore: 1_000.5 }, ALL), 1);
    expectEqual('what is left', (await listIds(store)).sort(), ['compensating', 'late', 'pending', 'running', 'stuck']);
    expectEqual('a kept log', (await read(store, 'late'))?.records, ['late queued', 'record 1']);
  },

  async 'prune keeps to its filter'(store) {
    const rests = { saga: { saga: 'refund' }, labels: { labels: { plan: 'pro' } }, owner: { owner: 'ann' } };
    await store.create(Object.entries({ ...rests, failed: {}, kept: {} }).map(([id, rest]) => execution(id, rest)));
    for (const id of await listIds(store)) await moveTo(store, id, id === 'failed' ? 'failed' : 'completed');
    for (const filter of [...Object.values(rests), { status: ['failed', 'stuck'] } as const]) {
      expectEqual(
        `the count by ${JSON.stringify(filter)}`,
        await store.prune({ ...filter, finishedBefore: ALL }, ALL),
        1,
      );
    }
    expectEqual('what is left', await listIds(store), ['kept']);
  },

  async 'a pruned id starts afresh at a new position'(store) {
    await submit(store, ['a'], { labels: { plan: 'pro' } });
    await signal(store, 'a', 'approval');
    await moveTo(store, 'a', 'completed');
    const { position = NaN } = (await read(store, 'a')) ?? {};
    await store.prune({ finishedBefore: ALL }, 1);
    await submit(store, ['a'], { record: 'again' });
    const again = await read(store, 'a');
    expectEqual('the log and the signals', [again?.records, again?.signals], [['again'], []]);
    expectEqual('the list by its old label', await listIds(store, { labels: { plan: 'pro' } }), []);
    expectEqual('that positions are positive integers', Number.isSafeInteger(position) && position > 0, true);
    expectEqual('that the position is higher', again && again.position > position, true);
  },
};
