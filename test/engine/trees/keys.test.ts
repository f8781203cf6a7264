import { of } from 'rxjs';
import { runSaga } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';
import { job, SECOND, Site } from './Site.js';

function charging() {
  const keys: string[] = [];
  return { keys, saga: job().step('charge', { execute: ({ idempotencyKey }: any) => keys.push(idempotencyKey) }) };
}

describe('two runs under one id have different keys', () => {
  it('under runSaga, in one subscription or in two', () => {
    const { keys, saga } = charging();
    const orders = of(1, 2).pipe(runSaga(saga, { executionId: () => 'x' }));
    orders.subscribe();
    orders.subscribe();
    expect(new Set(keys).size).toBe(4);
  });

  it('in the engine, after prune', async () => {
    const site = new Site();
    const { keys, saga } = charging();
    const { engine } = site.start(saga);
    const { id } = await engine.submit('job', 1);
    for (const input of [2, 3]) {
      await site.run(SECOND);
      await engine.prune({ finishedBefore: site.now });
      await engine.submit('job', input, { id });
    }
    await site.run(SECOND);
    expect([keys[0], new Set(keys).size]).toEqual([`${id}/charge`, 3]);
  });
});

it('the key under a default id of runSaga is that id and the path', () => {
  const { keys, saga } = charging();
  let id = '';
  of(1)
    .pipe(runSaga(saga))
    .subscribe(({ executionId }) => (id = executionId));
  expect(keys).toEqual([`${id}/charge`]);
});
