import { defineSaga } from 'rxjs-juggle';
import { aesGcm, InvalidArgumentError, type SubmitOptions } from 'rxjs-juggle/engine';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { World } from '../world.js';

const statuses = async ({ engine }: { engine: any }, ...ids: string[]) =>
  Promise.all(ids.map(async (id) => (await engine.get(id)).status));

describe('supersede', () => {
  it('with a delay runs only the last of a burst', async () => {
    const world = new World();
    const host = world.boot({ a: {} });
    host.work();
    for (const id of ['x', 'y', 'z']) {
      await host.engine.submit('job', undefined, { id, supersede: 'sync', delay: 1_000 });
      await world.run(600);
    }
    await world.run(5_000);
    expect(world.timeline()).toEqual(['w1 a 2200']);
    expect(await host.engine.get('x')).toMatchObject({ status: 'cancelled', finishedAt: 600, cancellable: false });
    expect(await world.log('y')).toEqual(['queued', 'cancelRequested', 'cancelled']);
  });

  it('spares what has started, and what has another key or owner', async () => {
    const world = new World();
    const host = world.boot({ a: { takes: 1_000 } });
    const submit = (id: string, options: SubmitOptions) =>
      host.engine.submit('job', undefined, { id, supersede: 'k', ...options });
    await submit('started', {});
    host.work();
    await world.run(10);
    await submit('key', { supersede: 'other', delay: 100 });
    await submit('owner', { owner: 'acme', delay: 100 });
    await submit('last', {});
    await world.run(5_000);
    expect(await host.engine.count()).toMatchObject({ completed: 4 });
  });

  it('is not done again by a repeat of an earlier submit', async () => {
    const host = new World().boot({ a: {} });
    for (const id of ['x', 'y', 'x']) await host.engine.submit('job', undefined, { id, supersede: 'k' });
    expect(await statuses(host, 'x', 'y')).toEqual(['cancelled', 'pending']);
  });

  it('lets the later call win, however long a schema takes', async () => {
    const turns = z.number().refine(async (count) => {
      for (let turn = 0; turn < count; turn++) await Promise.resolve();
      return true;
    });
    const host = new World().boot(
      {},
      {
        sagas: [
          defineSaga('job')
            .input(turns)
            .step('a', { execute() {} }),
        ],
      },
    );
    await Promise.all([500, 0].map((input) => host.engine.submit('job', input, { id: `x${input}`, supersede: 'k' })));
    expect(await statuses(host, 'x500', 'x0')).toEqual(['cancelled', 'pending']);
  });

  it('leaves a log that a codec can read', async () => {
    const codec = aesGcm({ keys: [{ id: 'k', key: new Uint8Array(32) }] });
    const host = new World().boot({ a: {} }, { codec });
    await host.engine.submitMany(['x', 'y'].map((id) => ({ saga: 'job', input: id, id, supersede: 'k' })));
    expect(await host.engine.get('x')).toMatchObject({ status: 'cancelled', input: 'x' });
  });
});

describe('labels', () => {
  const many = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`k${n}`, 'v']));

  it('are stored as they were at the call, up to 16', async () => {
    const { engine } = new World().boot({ a: {} });
    const labels = many(16);
    const submitting = engine.submit('job', undefined, { labels });
    labels.k0 = 'changed';
    const { id } = await submitting;
    expect((await engine.list({ labels: many(16) })).executions).toMatchObject([{ id }]);
  });

  it.each<object>([
    { labels: many(17) },
    { labels: { size: 1 } },
    { labels: { '': 'a' } },
    { labels: { a: 'a\0' } },
    { labels: ['a'] },
    { labels: new Map([['a', 'b']]) },
    { labels: null },
    { supersede: '' },
    { supersede: Symbol() },
  ])('%o is refused, and stores nothing', async (options) => {
    const { engine } = new World().boot({ a: {} });
    await expect(engine.submit('job', undefined, options)).rejects.toThrow(InvalidArgumentError);
    expect((await engine.list()).executions).toEqual([]);
  });
});
