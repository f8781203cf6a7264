import type { LogRange } from '../../engine/store/Store.js';
import { expectEqual } from '../expectEqual.js';
import { append, cancel, read, signal, type StoreRules, submit } from './calls.js';
import { appending } from './fixtures.js';

export const rangeRules: StoreRules = {
  async 'read gives each execution with the records asked for'(store) {
    const log = ['first', 'one', 'two', 'three', 'four', 'five'];
    const ids = ['a', 'b', 'c', 'd', 'e', 'f'];
    await submit(store, ids, { record: 'first' });
    await store.write(ids.map((id) => appending(id, 0, 1, { records: log.slice(1, 4) })));
    await store.write(ids.map((id) => appending(id, 0, 4, { records: log.slice(4) })));
    await cancel(store, 'a');
    const ranges: LogRange[] = [
      { id: 'f', from: 2 },
      { id: 'unknown' },
      { id: 'a', limit: 0 },
      { id: 'b', from: 2, limit: 1 },
      { id: 'c', from: 3, limit: 2, watch: true },
      { id: 'd', from: 9 },
      { id: 'e', limit: 2 },
    ];
    const found = await store.read(ranges);

    expectEqual('the number of answers', found.length, ranges.length);
    for (const [index, { id, from = 0, limit = 9 }] of ranges.entries()) {
      const whole = await read(store, id);
      expectEqual(`the range of ${id}`, found[index], whole && { ...whole, records: log.slice(from, from + limit) });
    }
  },

  async 'read gives the signals asked for'(store) {
    await submit(store, ['a']);
    const signals = ['z', 'y', 'x'].map((path) => ({ path, value: `for ${path}` }));
    for (const { path } of signals) await signal(store, 'a', path);
    for (const [signalsFrom, limit] of [
      [0, 9],
      [2, 9],
      [1, 1],
      [3, 9],
      [0, 0],
    ] as const) {
      const [found] = await store.read([{ id: 'a', signalsFrom, limit }]);
      const expected = [3, signals.slice(signalsFrom, signalsFrom + limit)];
      expectEqual(`${limit} signals from ${signalsFrom}`, [found?.signalCount, found?.signals], expected);
    }
  },

  async 'a range of more than maxSize comes with no records and no signals'(store) {
    const long = 'x'.repeat(1_000);
    await submit(store, ['long'], { record: long });
    await submit(store, ['signalled']);
    await append(store, 'long', 0, 1);
    await signal(store, 'signalled', 'p', { value: long });
    const counts = async (range: LogRange): Promise<unknown> => {
      const [found] = await store.read([{ ...range, maxSize: 100 }]);
      return [found?.seq, found?.records.length, found?.signals.length];
    };
    expectEqual('the length, records and signals of a long log', await counts({ id: 'long' }), [2, 0, 0]);
    expectEqual('those of its short end', await counts({ id: 'long', from: 1 }), [2, 1, 0]);
    expectEqual('those with a long signal', await counts({ id: 'signalled' }), [1, 0, 0]);
    expectEqual('those after that signal', await counts({ id: 'signalled', signalsFrom: 1 }), [1, 1, 0]);
  },
};
