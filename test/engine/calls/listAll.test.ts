import { lastValueFrom, toArray } from 'rxjs';
import { juggleFrom } from 'rxjs-juggle';
import { InvalidArgumentError } from 'rxjs-juggle/engine';
import { describe, expect, it } from 'vitest';
import { World } from '../world.js';

async function pending(count: number) {
  const host = new World().boot({ a: {} });
  const ids = Array.from({ length: count }, (_, n) => `x${n}`);
  await host.engine.submitMany(ids.map((id) => ({ saga: 'job', input: undefined, id })));
  return { host, engine: host.engine, ids };
}

describe('listAll', () => {
  it.each([0, 1, 200, 401])('gives each of %i once, oldest first, while they leave the filter', async (count) => {
    const { engine, ids } = await pending(count);
    const cancel = async ({ id }: { id: string }) => (await engine.cancel(id)).id;
    const cancelled = juggleFrom(engine.listAll({ status: 'pending' }), cancel, { maxConcurrent: 1 });
    expect(await lastValueFrom(cancelled.pipe(toArray()))).toEqual(ids);
  });

  it('never meets what is submitted during the walk', async () => {
    const { host, engine, ids } = await pending(250);
    const met: string[] = [];
    for await (const { id } of engine.listAll()) if (met.push(id) <= 500) await host.submit(`again-${id}`);
    expect(met).toEqual(ids);
  });

  it('ends when the rest is gone, and can be walked again', async () => {
    const { engine, ids } = await pending(201);
    const all = engine.listAll({ status: 'pending' });
    for (const _ of [1, 2]) {
      const met: string[] = [];
      for await (const { id } of all) if (met.push(id) === 1) await engine.cancel('x200');
      expect(met).toEqual(ids.slice(0, 200));
    }
  });

  it('refuses a bad filter at once', async () => {
    const { engine } = await pending(0);
    expect(() => engine.listAll({ limit: 5 } as never)).toThrow(InvalidArgumentError);
  });
});
