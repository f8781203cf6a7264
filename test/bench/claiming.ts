import assert from 'node:assert/strict';
import type { Store, StoreTypes } from 'rxjs-juggle/engine';
import { appending, definition, execution, request, summary } from '../../src/testing/store/fixtures.js';
import type { Contender } from './harness.js';

export const CLAIMS = 20;
export const BATCH = 10;
const sagas = [definition('order'), definition('refund')];
let submitted = 0;

/** Submits `count` executions of the saga `order`. */
export async function fill(store: Store, count: number, options: (n: number) => Partial<StoreTypes.NewExecution>) {
  await store.create(Array.from({ length: count }, (_, n) => execution(`new${submitted++}`, options(n))));
}

export async function finish(store: Store, claims: readonly StoreTypes.Claim[]) {
  await store.write(claims.map(({ id, epoch, seq }) => appending(id, epoch, seq, { summary: summary('completed') })));
}

/** Times claims of new executions, which are submitted behind whatever the store holds and finished afterwards. */
export function claiming(store: Store): Contender {
  return async (time) => {
    await fill(store, CLAIMS * BATCH, (n) => ({ owner: `free${n}` }));
    const claims: StoreTypes.Claim[] = [];
    await time(async () => {
      for (let turn = 0; turn < CLAIMS; turn++)
        claims.push(...(await store.claim(request({ sagas, limit: BATCH }))).claims);
    });
    assert.equal(claims.length, CLAIMS * BATCH);
    await finish(store, claims);
  };
}
