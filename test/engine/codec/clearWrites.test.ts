import { describe, expect, it } from 'vitest';
import { read } from '../../../src/testing/store/calls.js';
import { job, MINUTE, SECOND, Site } from '../trees/Site.js';
import { never } from '../world.js';
import { withKeys } from './keys.js';

const codec = withKeys('old');
const refusal = { name: 'UnsealedError', message: expect.stringContaining('encrypt: false') };
const waiting = (site: Site) => job().waitFor('w').step('a', site.step());

/** `clear` was submitted before the store was first written through a codec, and `sealed` then. */
async function encrypted() {
  const site = new Site();
  const sagas = [waiting(site)];
  const plain = await site.boot({}, { sagas }).submit('clear');
  await site.boot({}, { sagas, codec: plainCodec }).submit('sealed');
  return { site, sagas, plain };
}

/** It answers at once, so that virtual time need not wait for it. */
const plainCodec = { encode: (bytes: Uint8Array) => bytes, decode: (bytes: Uint8Array) => bytes };

describe('a store that was written through a codec', () => {
  it('refuses every value of an engine that has none', async () => {
    const { site, plain } = await encrypted();
    const { engine } = plain;
    await expect(engine.submit('job', 'secret', { id: 'x' })).rejects.toMatchObject(refusal);
    await expect(engine.submitMany([{ saga: 'job', input: 'secret' }])).rejects.toMatchObject(refusal);
    await expect(engine.signal('clear', 'w', 'secret')).rejects.toMatchObject(refusal);
    await expect(engine.schedule('s', { cron: '@daily', saga: 'job', input: 1 })).rejects.toMatchObject(refusal);
    expect([await read(site.store, 'x'), (await engine.cancel('clear')).status]).toEqual([undefined, 'cancelled']);
  });

  it("refuses its worker's outputs, which leaves the execution to a worker that has the codec", async () => {
    const site = new Site();
    const saga = job().step('a', site.step({ result: () => 'secret' }));
    await site.boot({}, { sagas: [saga] }).submit('x');
    await site.boot({}, { sagas: [job({ version: 2 })], codec: plainCodec }).submit('y');
    const { worker } = site.start(saga);
    await site.run();
    expect(worker.of('storeFailed')).toMatchObject([{ executionIds: ['x'], error: refusal }]);
    site.start(saga, { codec: plainCodec });
    await site.run();
    expect((await site.get()).outputs).toEqual({ a: 'secret' });
    expect(JSON.stringify(await site.stored())).not.toContain('secret');
  });

  it('takes values in the clear again after an engine with encrypt: false, which still reads sealed ones', async () => {
    const site = new Site();
    const sagas = [waiting(site)];
    await site.boot({}, { sagas, codec }).submit('sealed');
    const { engine } = await site.boot({}, { sagas, codec, encrypt: false }).submit('x');
    expect((await engine.get('sealed'))?.status).toBe('pending');
    expect((await site.stored()).records[0]).toContain('"queued"');
    await site.boot({}, { sagas }).submit('y');
  });
});

describe('a decode that hangs', () => {
  async function oneHangs() {
    const site = new Site();
    const decode = (bytes: Uint8Array, { scope }) => (scope.includes('"bad"') ? never() : bytes);
    const config = { sagas: [job().step('a', site.step())], codec: { ...plainCodec, decode } };
    return { site, host: await site.boot({}, config).submit('bad', 'a', 'b', 'c') };
  }

  it('holds up no other execution of its claim, and is reported', async () => {
    const { site, host } = await oneHangs();
    const worker = host.work();
    await site.run();
    expect(worker.of('completed')).toHaveLength(3);
    await site.run(MINUTE);
    expect(worker.of('storeFailed')[0]).toMatchObject({ executionIds: ['bad'], error: { name: 'UndecodableError' } });
  });

  it('does not keep its watcher, or the others, waiting for ever', async () => {
    const { site, host } = await oneHangs();
    const [bad, a] = ['bad', 'a'].map((id) => host.observe(host.engine.watch(id)));
    await site.run(5 * SECOND);
    expect([a.values.length, bad.error]).toMatchObject([1, { name: 'UndecodableError' }]);
  });
});
