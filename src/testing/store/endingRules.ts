import type { NewExecution, Store, StoredEnding } from '../../engine/store/Store.js';
import { expectEqual } from '../expectEqual.js';
import { append, expire, moveTo, start, type StoreRules, submit } from './calls.js';
import { ALL, BRIEF, LONG, numbered, ODD_TEXT, summary } from './fixtures.js';

function subscribe(store: Store, name = 'billing', saga?: string): Promise<void> {
  return store.configure({ type: 'subscribe', name, saga });
}

/** Claims endings, and expects those of exactly these executions, in this order. */
async function expectEndings(
  store: Store,
  when: string,
  ids: readonly string[],
  rest?: { subscription?: string; limit?: number; lease?: number },
): Promise<readonly StoredEnding[]> {
  const endings = await store.claimEndings({ subscription: 'billing', limit: 100, lease: LONG, ...rest });
  expectEqual(
    `the endings ${when}`,
    endings?.map(({ executionId }) => executionId),
    ids,
  );
  return endings ?? [];
}

async function complete(store: Store, ids: readonly string[], rest?: Partial<NewExecution>): Promise<void> {
  await submit(store, ids, rest);
  for (const id of ids) await moveTo(store, id, 'completed');
}

export const endingRules: StoreRules = {
  async 'each ending is copied once, by the append that makes it'(store) {
    const identity = { owner: 'ann', labels: { [ODD_TEXT]: 'pro' } };
    const getStuck = (): Promise<unknown> => append(store, 'a', 1, 2, { summary: summary('stuck'), reason: 'held' });
    await subscribe(store);
    await start(store, 'a', identity);
    await getStuck();
    await getStuck();
    await append(store, 'a', 0, 3, { summary: summary('failed') });
    await moveTo(store, 'a', 'running');
    await moveTo(store, 'a', 'discarded', { finishedAt: 2_000.5 });
    await store.prune({ finishedBefore: ALL }, ALL);

    const endings = await expectEndings(store, 'of one execution', ['a', 'a']);
    const both = { ...identity, executionId: 'a', saga: 'order', receiveCount: 1 };
    expectEqual(
      'their contents',
      endings.map((ending) => ({ ...ending, id: undefined })),
      [
        { ...both, status: 'stuck', reason: 'held', finishedAt: 1_000 },
        { ...both, status: 'discarded', finishedAt: 2_000.5 },
      ],
    );
  },

  async 'a subscription gets the endings of its saga, from when it is made until it is deleted'(store) {
    await complete(store, ['early']);
    await subscribe(store);
    await subscribe(store, ODD_TEXT, 'refund');
    await complete(store, ['order']);
    await complete(store, ['refund'], { saga: 'refund' });
    await subscribe(store, ODD_TEXT, 'order');
    await complete(store, ['late']);
    const others = await expectEndings(store, 'of one saga, and then another', ['refund', 'late'], {
      subscription: ODD_TEXT,
    });
    await store.moveEndings(others, undefined);
    await expectEndings(store, 'of all sagas', ['order', 'refund'], { limit: 2 });

    await store.configure({ type: 'unsubscribe', name: 'billing' });
    expectEqual(
      'the answer once it is deleted',
      await store.claimEndings({ subscription: 'billing', limit: 1, lease: LONG }),
      undefined,
    );
    await complete(store, ['unheard']);
    await subscribe(store);
    await expectEndings(store, 'once it is made again', []);
  },

  async 'an ending is hidden for its lease, and only its latest receipt moves it'(store) {
    await subscribe(store);
    await complete(store, ['a', 'b']);
    const stale = await expectEndings(store, 'at first', ['a'], { limit: 1, lease: BRIEF });
    await expire();
    const [a, b] = (await expectEndings(store, 'after the lease', ['a', 'b'])).map((ending) => [ending]);
    expectEqual('the receive counts', [a?.[0]?.receiveCount, b?.[0]?.receiveCount], [2, 1]);
    const moved = [await store.moveEndings(stale, 0), await store.moveEndings(stale, undefined)];
    expectEqual('what a stale receipt moves', moved, [[], []]);
    await expectEndings(store, 'within the lease', []);

    expectEqual('what is given back', await store.moveEndings(a ?? [], 0), [a?.[0]?.id]);
    expectEqual('what is deleted', await store.moveEndings(b ?? [], undefined), [b?.[0]?.id]);
    expectEqual('what is moved once it is deleted', await store.moveEndings(b ?? [], 0), []);
    await expectEndings(store, 'after that', ['a']);
  },

  async 'concurrent claims of endings share nothing'(store) {
    const ids = numbered('e', 20);
    const take = (limit: number): Promise<readonly StoredEnding[] | undefined> =>
      store.claimEndings({ subscription: 'billing', limit, lease: LONG });
    await subscribe(store);
    await complete(store, ids);
    const taken = [...(await Promise.all([3, 3, 3, 3, 3].map(take))), await take(ALL)];
    expectEqual(
      'all claims together',
      taken.flatMap((endings = []) => endings.map(({ executionId }) => executionId)).sort(),
      ids,
    );
  },
};
