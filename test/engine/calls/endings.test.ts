import { getEventListeners } from 'node:events';
import { defer, finalize, lastValueFrom, NEVER, of, Subject } from 'rxjs';
import { consumeQueue, defineSaga } from 'rxjs-juggle';
import { createEngine, type Ending, InvalidArgumentError, UnknownSagaError } from 'rxjs-juggle/engine';
import { testEngine } from 'rxjs-juggle/testing';
import { describe, expect, it } from 'vitest';
import { fail, World } from '../world.js';

const job = defineSaga('job', { onFailure: 'hold' })
  .input<boolean>()
  .step('a', { execute: ({ input }) => (input ? 'secret' : fail('secret')()) });
const other = defineSaga('other').step('a', { execute() {} });
const context = { signal: new AbortController().signal };

/** A process that only listens, and counts its subscriptions to the store's hints. */
async function listener(world: World) {
  const state = { heard: [] as string[], listening: 0, listens: 0, close: new Subject<void>() };
  const changes = defer(() => (state.listens++, state.listening++, world.store.changes!)).pipe(
    finalize(() => state.listening--),
  );
  const engine = createEngine({ sagas: [], store: { ...world.store, changes }, scheduler: world.clock });
  const queue = await engine.endings('billing', { saga: 'job' });
  const consumer = consumeQueue(queue, {
    maxConcurrent: 5,
    process: ({ ending }) => void state.heard.push(`${ending.executionId} ${world.now}`),
    close: state.close,
    scheduler: world.clock,
  });
  return Object.assign(state, { engine, consumer });
}

describe('endings', () => {
  it('has each ending from the subscription on, and no value or error', async () => {
    const { engine, advance, scheduler } = testEngine({ sagas: [job, other] });
    await engine.submit('job', true, { id: 'before' });
    await advance(5);
    const queue = await engine.endings('billing', { saga: 'job' });
    await engine.submit('other', undefined);
    await engine.submit('job', true, { id: 'x', owner: 'acme', labels: { plan: 'pro' } });
    await advance();
    await engine.submit('job', false, { id: 'y' });
    await advance(5);
    await engine.discard('y');
    for (const id of ['z', 'later']) await engine.submit('job', true, { id, supersede: 'k', delay: 100 });

    const heard: Ending[] = [];
    const process = ({ ending }: { ending: Ending }) => heard.push(ending);
    const drained = lastValueFrom(of(0).pipe(consumeQueue(queue, { maxConcurrent: 1, process, scheduler })));
    await advance();
    await drained;
    expect(heard).toEqual([
      { executionId: 'x', saga: 'job', status: 'completed', owner: 'acme', labels: { plan: 'pro' }, finishedAt: 5 },
      { executionId: 'y', saga: 'job', status: 'stuck', reason: 'held', finishedAt: 5 },
      { executionId: 'y', saga: 'job', status: 'discarded', reason: 'held', finishedAt: 10 },
      { executionId: 'z', saga: 'job', status: 'cancelled', finishedAt: 10 },
    ]);
  });

  it('reaches an idle consumer at once, which listens only until it closes', async () => {
    const world = new World();
    const billing = await listener(world);
    const host = world.boot({ a: {} });
    const consuming = host.observe(NEVER.pipe(billing.consumer));
    host.work();
    for (const id of ['x', 'y', 'z']) {
      await world.run(2_300);
      await host.submit(id);
    }
    await world.run(300);
    billing.close.next();
    await world.run();
    expect(billing).toMatchObject({ heard: ['x 2300', 'y 4600', 'z 6900'], listens: 1, listening: 0 });
    expect(consuming.completedAt).toBe(7_200);
  });

  it('has one listener on the signal of a consumer, however many receives wait', async () => {
    const queue = await new World().boot({ a: {} }).engine.endings('billing');
    const closing = new AbortController();
    const receives = Array.from({ length: 20 }, async () => queue.receive(1, { ...context, closing: closing.signal }));
    expect(getEventListeners(closing.signal, 'abort')).toHaveLength(1);
    closing.abort();
    expect((await Promise.all(receives)).flat()).toEqual([]);
  });

  it('is not lost with a worker that dies at the ending', async () => {
    const world = new World();
    const billing = await listener(world);
    const host = await world.boot({ a: {} }).submit('x');
    host.killAfterWrite(2);
    const worker = host.work();
    await world.run(10);
    world.boot({ a: {} }).observe(of(0).pipe(billing.consumer));
    await world.run(5_000);
    expect(worker.of('completed')).toEqual([]);
    expect(billing).toMatchObject({ heard: ['x 10'], listening: 0 });
  });

  it('refuses only the stale one of two deliveries in a batch', async () => {
    const world = new World();
    const { engine } = await world.boot({ a: {} }).submit('x');
    const queue = await engine.endings('billing');
    await engine.cancel('x');
    const [stale] = (await queue.receive(1, context)) as any[];
    await world.run(queue.lease);
    const [current] = (await queue.receive(1, context)) as any[];
    expect(await queue.hide([current, stale], 0, context)).toMatchObject([{ message: stale, retryable: false }]);
    expect(await queue.receive(1, context)).toMatchObject([{ receiveCount: 3, body: stale.body }]);
  });

  it('says so when its subscription was dropped, which takes its messages with it', async () => {
    const { engine } = await new World().boot({ a: {} }).submit('x');
    const queue = await engine.endings('billing');
    await engine.cancel('x');
    await engine.dropEndings('billing');
    await expect(queue.receive(1, context)).rejects.toThrow('The subscription "billing" was dropped');
    await engine.endings('billing');
    expect(await queue.receive(1, context)).toEqual([]);
  });

  it('refuses a bad name and a misspelt saga', async () => {
    const { engine } = new World().boot({ a: {} });
    await expect(engine.endings('')).rejects.toThrow(InvalidArgumentError);
    await expect(engine.dropEndings('a b')).rejects.toThrow(InvalidArgumentError);
    await expect(engine.endings('billing', { saga: 'jbo' })).rejects.toThrow(UnknownSagaError);
  });
});
