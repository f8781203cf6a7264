import fc from 'fast-check';
import { defineSaga } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';
import { type Host, World } from '../world.js';

/** An engine whose schema takes as many milliseconds as its input says, and refuses a negative one. */
function boot(world = new World()) {
  const slowly = (host: Host) => async (value: number) => {
    await host.sleep(Math.abs(value));
    return value < 0 ? { issues: [{ message: 'negative' }] } : { value };
  };
  const saga = (host: Host) =>
    defineSaga('job')
      .input({ '~standard': { version: 1, vendor: 'test', validate: slowly(host) } } as never)
      .step('a', { execute() {} });
  return world.boot({}, (host) => ({ sagas: [saga(host)] }));
}

const stored = async ({ world }: Host, partition: string) =>
  (await world.store.list({ partition }, { limit: 10_000 })).map(({ id }) => id).reverse();

describe("one engine's submits", () => {
  it('reach each partition in the order made, whatever takes time or fails on the way', async () => {
    const entry = fc.record({ partition: fc.constantFrom('p', 'q'), input: fc.integer({ min: -3, max: 20 }) });
    const calls = fc.array(fc.array(entry, { minLength: 1, maxLength: 3 }), { maxLength: 12 });
    const property = fc.asyncProperty(calls, fc.infiniteStream(fc.nat(20)), async (given, delays) => {
      const host = boot();
      host.intercept = (_, call) => host.sleep(delays.next().value).then(call);
      const made = given.map((entries, n) => entries.map((it, m) => ({ ...it, saga: 'job', id: `${n}.${m}` })));
      const answers = Promise.allSettled(
        made.map((all) =>
          all.length > 1 ? host.engine.submitMany(all) : host.engine.submit('job', all[0].input, all[0]),
        ),
      );
      await host.world.run(1_000);

      const accepted = made.filter((entries) => entries.every(({ input }) => input >= 0));
      const ids = (await answers).flatMap((it) => (it.status === 'fulfilled' ? it.value : [])).map(({ id }) => id);
      expect(ids).toEqual(accepted.flat().map(({ id }) => id));
      for (const name of ['p', 'q']) {
        const expected = accepted.flat().filter(({ partition }) => partition === name);
        expect(await stored(host, name)).toEqual(expected.map(({ id }) => id));
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });

  it('that wait in one partition share a write, and a conflict fails only its own', async () => {
    const host = new World().boot({ a: {} });
    const submit = (id: string, input = 0) => host.engine.submit('job', input, { id, partition: 'p' });
    await Promise.all(Array.from({ length: 500 }, (_, n) => submit(`x${n}`)));
    expect(host.operations).toEqual(['create', 'create']);

    const answers = await Promise.allSettled([submit('a'), submit('b'), submit('x7', 1), submit('c')]);
    expect(answers.map(({ status }) => status)).toEqual(['fulfilled', 'fulfilled', 'rejected', 'fulfilled']);
    expect((await stored(host, 'p')).slice(500)).toEqual(['a', 'b', 'c']);
  });

  it('that was given up while its codec was slow does not land behind the next', async () => {
    const codec = (host: Host) => ({
      encode: (bytes: Uint8Array, { scope }) => host.sleep(scope.includes('slow') ? 150 : 0).then(() => bytes),
      decode: (bytes: Uint8Array) => bytes,
    });
    const host = new World().boot({ a: {} }, (it) => ({ codec: codec(it), storeTimeout: 100 }));
    const slow = host.engine.submit('job', 0, { id: 'slow', partition: 'p' }).catch(({ name }) => name);
    await host.world.run(50);
    void host.engine.submit('job', 0, { id: 'next', partition: 'p' });
    await host.world.run(1_000);
    expect([await slow, await stored(host, 'p')]).toEqual(['StoreUnavailableError', ['next']]);
  });

  it('do not wait for another partition', async () => {
    const host = boot();
    void host.engine.submit('job', 1_000, { id: 'slow', partition: 'p' });
    void host.engine.submit('job', 0, { id: 'quick', partition: 'q' });
    await host.world.run(1);
    expect([await stored(host, 'p'), await stored(host, 'q')]).toEqual([[], ['quick']]);
  });
});

describe('a submit in a transaction', () => {
  it('joins it before anything is awaited, and lets go if its input is refused', async () => {
    const world = new World();
    const joined: unknown[] = [];
    Object.assign(world.store, {
      createWithin: async (_: unknown, executions: any) => (
        joined.push(executions),
        world.store.create(await executions)
      ),
    });
    const { engine } = boot(world);
    const answers = Promise.allSettled([5, -5].map((input) => engine.submit('job', input, { transaction: {} })));
    expect(joined).toHaveLength(2);
    await world.run(5);
    const statuses = async (all: Promise<PromiseSettledResult<unknown>[]>) => (await all).map(({ status }) => status);
    expect(await statuses(answers)).toEqual(['fulfilled', 'rejected']);
    expect(await statuses(Promise.allSettled(joined))).toEqual(['fulfilled', 'rejected']);
  });

  it('is refused by a store that can join none', async () => {
    await expect(boot().engine.submit('job', 0, { transaction: {} })).rejects.toMatchObject({
      argument: 'transaction',
    });
  });
});
