import { BehaviorSubject, forkJoin, lastValueFrom, of, toArray } from 'rxjs';
import { memoryStore } from 'rxjs-juggle/engine';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { openShop, pipelines, type Shop } from '../../docs/examples/readme.js';
import { advance, resolveAfter, useFakeClock } from '../support/timeline.js';

describe("the README's examples", () => {
  useFakeClock();

  it('charge an approved order, and leave nothing of one that is declined or ignored', async () => {
    const [held, charges] = [new Map<string, string>(), new Map<string, number>()];
    const shop: Shop = {
      stock: { hold: async (sku, key) => void held.set(key, sku), free: async (key) => void held.delete(key) },
      cards: {
        charge: async (cents, key) => {
          charges.set(key, cents);
          if (key.startsWith('declined')) throw new Error('declined');
        },
        refund: async (key) => void charges.delete(key),
      },
    };
    const { engine, worker } = openShop(shop, memoryStore());
    onTestFinished(() => worker.unsubscribe());

    const ids = ['paid', 'declined', 'ignored'];
    for (const id of ids) await engine.submit('order', { cents: 500, skus: ['tea', 'pot'] }, { id });
    await advance(1_000);
    expect(held.size).toBe(6);
    for (const id of ['paid', 'declined']) await engine.signal(id, 'approval');
    await advance(1_000);
    vi.setSystemTime(Date.now() + 3 * 86_400_000);
    await advance(2_000);

    const statuses = await Promise.all(ids.map(async (id) => (await engine.get(id))?.status));
    expect(statuses).toEqual(['completed', 'failed', 'failed']);
    const keys = [...held.keys(), ...charges.keys()].map((key) => key.replace(/\/[0-9a-f]+\//, '/'));
    expect(keys).toEqual(['paid/items/0/hold', 'paid/items/1/hold', 'paid/charge']);
  });

  it('upload the smallest first once online, render rows in order, and load users in batches', async () => {
    const online$ = new BehaviorSubject(false);
    const upload = vi.fn((file: File) => resolveAfter(10, file.name)).mockRejectedValueOnce(new Error('reset'));
    const { uploaded$, rendered$, users$ } = pipelines({
      files$: of(...['dddd', 'ccc', 'a', 'bb'].map((name) => new File([name], name))),
      online$,
      upload,
      cursor: ReadableStream.from([30, 10, 20]),
      render: (row) => resolveAfter(row, `row ${row}`),
      ids$: of('x', 'y'),
      loadUsers: async (ids) => ids,
    });
    const results = lastValueFrom(forkJoin([uploaded$.pipe(toArray()), rendered$.pipe(toArray()), users$]));
    expect(upload).not.toHaveBeenCalled();
    online$.next(true);
    await advance(1_000);
    expect(await results).toEqual([
      ['bb', 'ccc', 'dddd', 'a'],
      ['row 30', 'row 10', 'row 20'],
      ['x', 'y'],
    ]);
  });
});
