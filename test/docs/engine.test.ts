import { EventEmitter } from 'node:events';
import { readFileSync } from 'node:fs';
import { lastValueFrom } from 'rxjs';
import { createEngine, memoryStore } from 'rxjs-juggle/engine';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { read } from '../../src/testing/store/calls.js';
import * as example from '../../docs/examples/engine.js';

const openShop = () => ({
  charge: vi.fn(async () => ({ receipt: 'r1' })),
  refund: vi.fn(async () => {}),
  ship: vi.fn(async () => {}),
  checkFraud: vi.fn(async () => {}),
});

describe('the examples of the engine', () => {
  it('place an order once, and close on SIGTERM', async () => {
    const [shop, signals] = [openShop(), new EventEmitter()];
    const engine = example.openEngine(shop, ':memory:');
    const closed = example.startWorker(engine, signals, expect.unreachable);
    await example.placeOrder(engine);
    expect(await example.placeOrder(engine)).toMatchObject({
      status: 'completed',
      outputs: { charge: { receipt: 'r1' } },
    });
    expect(shop.charge.mock.calls).toEqual([[2_500, expect.stringMatching(/^order-1042\/\w+\/charge$/)]]);
    signals.emit('SIGTERM');
    await closed;
  });

  it('tell of a stuck order, and resume it', async () => {
    const [shop, signals, alert] = [openShop(), new EventEmitter(), vi.fn()];
    shop.ship.mockRejectedValue(new Error('no van'));
    shop.refund.mockRejectedValueOnce(new Error('bank closed'));
    const engine = example.openEngine(shop, ':memory:');
    const closed = example.startWorker(engine, signals, alert);
    await example.placeOrder(engine);
    await engine.resume('order-1042');

    expect(await example.placeOrder(engine)).toMatchObject({ status: 'failed', error: { message: 'no van' } });
    expect(alert.mock.calls).toEqual([['order-1042 is stuck: compensationFailed']]);
    signals.emit('SIGTERM');
    await closed;
  });

  it('finish an old order under its own version, with the log that docs/format.md shows', async () => {
    const [shop, store] = [openShop(), memoryStore()];
    const old = createEngine({ sagas: [example.defineOrder(shop)], store });
    await old.submit('order', { sku: 'teapot', cents: 2_500 }, { id: 'old' });
    const engine = example.deployVersion2(shop, store);
    await engine.submit('order', { sku: 'cup', cents: 300 }, { id: 'new' });
    const worker = engine.work({ maxConcurrent: 2 }).subscribe();
    onTestFinished(() => worker.unsubscribe());

    const ended = await Promise.all(['old', 'new'].map((id) => lastValueFrom(engine.watch(id))));
    expect(ended.map(({ version, status }) => `${version} ${status}`)).toEqual(['1 completed', '2 completed']);
    expect(shop.checkFraud.mock.calls).toEqual([[300]]);

    const timeless = (record: string): unknown => ({ ...JSON.parse(record), at: 0, run: undefined });
    const shown = readFileSync('docs/format.md', 'utf8').match(/^\{"v".*/gm)!;
    const { records } = (await read(store, 'old'))!;
    expect(shown.map(timeless)).toEqual(records.map(timeless));
  });
});
