import { readFileSync } from 'node:fs';
import { firstValueFrom, interval, lastValueFrom, map, of, Subject, take, tap } from 'rxjs';
import { runSaga, toMermaid, toOutputs } from 'rxjs-juggle';
import { checkSaga } from 'rxjs-juggle/testing';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { type Cart, checkOutLatest, defineCheckout, type Shop } from '../../docs/examples/checkout.js';
import { defineProvision, defineSandbox, provisionAll, provisionOne } from '../../docs/examples/sagas.js';
import { fakeCloud, testCarelessSaga, testProvision, testUndoesAfterTimeout } from '../../docs/examples/testing.js';
import { uploadQueue } from '../../docs/examples/upload-queue.js';
import { advance, raise, resolveAfter, useFakeClock } from '../support/timeline.js';

describe('the examples of docs/sagas.md', () => {
  it('provision a tenant', async () => {
    const { cloud, mails } = fakeCloud();
    const last = await lastValueFrom(provisionAll(cloud, of({ name: 'acme', owner: 'owner@acme.test' })));
    expect(last).toMatchObject({ status: 'completed', outputs: { bucket: { host: 'acme-files.test' } } });
    expect([...mails.values()]).toEqual(['Connect to acme-proxy.test']);
  });

  it('give null after a clean rollback, and an error after any other', async () => {
    const { cloud, resources } = fakeCloud();
    const full = { ...cloud, create: (name: string) => (name.endsWith('proxy') ? raise('full') : cloud.create(name)) };
    expect([await firstValueFrom(provisionOne(full, { name: 'acme' })), resources.size]).toEqual([null, 0]);
    const stuck = provisionOne({ ...full, remove: () => raise('locked') }, { name: 'acme' });
    await expect(firstValueFrom(stuck)).rejects.toMatchObject({ status: 'stuck' });
  });

  it('are drawn as the page shows', () => {
    const chart = toMermaid(defineProvision(fakeCloud().cloud));
    expect(readFileSync('docs/sagas.md', 'utf8')).toContain(`\`\`\`mermaid\n${chart}\n\`\`\``);
  });

  it('parse their input', async () => {
    const outputs = of({ name: ' acme ' }).pipe(runSaga(defineSandbox(fakeCloud().cloud)), toOutputs());
    expect(await firstValueFrom(outputs)).toEqual({ bucket: { host: 'acme-files.test' } });
  });
});

describe('the examples of docs/testing.md', () => {
  it('pass the sound saga', () => expect(testProvision()).resolves.toBeUndefined());

  it('fail the careless saga in the words that the page shows', async () => {
    const { message } = await testCarelessSaga().catch((error) => error);
    expect(readFileSync('docs/testing.md', 'utf8')).toContain(`\`\`\`text\n${message}\n\`\`\``);
  });

  it('test a saga with marbles', () => expect(testUndoesAfterTimeout).not.toThrow());
});

describe('the checkout recipe', () => {
  const cart = (total: number): Cart => ({ items: ['tea'], total });

  function fakeShop(wait: () => Promise<unknown>) {
    const [holds, payments, orders] = [new Set<string>(), new Map<string, number>(), new Map<string, number>()];
    const shop: Shop = {
      hold: (key) => wait().then(() => void holds.add(key)),
      release: (key) => wait().then(() => void holds.delete(key)),
      authorize: (key, amount) => wait().then(() => void payments.set(key, amount)),
      voidPayment: (key) => wait().then(() => void payments.delete(key)),
      placeOrder: (key, { total }) => wait().then(() => ({ number: orders.set(key, total).size })),
    };
    return { shop, state: () => [holds.size, [...payments.values()], [...orders.values()]] };
  }

  it('is sound', () =>
    checkSaga(() => {
      const { shop, state } = fakeShop(async () => {});
      return {
        saga: defineCheckout(shop),
        input: cart(5),
        undone: () => expect(state()).toEqual([0, [], []]),
        done: () => expect(state()).toEqual([1, [5], [5]]),
      };
    }));

  describe('when a second cart comes', () => {
    useFakeClock();

    it.each([
      ['during the payment, undoes the first', 15, [1, [7], [7]], []],
      ['during the order, reports that the first went through', 25, [2, [5, 7], [5, 7]], ['completed']],
    ])('%s', async (_, ms, expected, reported) => {
      const { shop, state } = fakeShop(() => resolveAfter(10));
      const [carts, report, view] = [new Subject<Cart>(), vi.fn(), vi.fn()];
      checkOutLatest(carts, shop, report).subscribe(view);
      carts.next(cart(5));
      await advance(ms);
      carts.next(cart(7));
      await advance(100);
      expect([state(), report.mock.calls.map(([what]) => what)]).toEqual([expected, reported]);
      expect(view.mock.lastCall![0]).toMatchObject({ status: 'completed', input: { total: 7 } });
    });
  });
});

describe('the upload recipe', () => {
  useFakeClock();
  afterEach(() => void vi.unstubAllGlobals());

  /** Queues files a, b and c. Each takes 400 ms, and fails if the browser is offline. */
  function start() {
    const [window, navigator] = [new EventTarget(), { onLine: true }];
    vi.stubGlobal('window', window).stubGlobal('navigator', navigator);
    const stored = new Map<string, string>();
    const reach = () => navigator.onLine || raise('offline');
    const server = {
      put: (key: string, file: File, progress: (fraction: number) => void) =>
        interval(100).pipe(
          take(4),
          tap((part) => [reach(), stored.set(key, file.name), progress((part + 1) / 4)]),
        ),
      remove: (key: string) => [reach(), stored.delete(key)],
    };
    const cancels = new Subject<string>();
    let list: any[] = [];
    const files = of('a', 'b', 'c').pipe(map((name) => new File(['text'], name)));
    uploadQueue(server, files, cancels).subscribe((uploads) => (list = uploads));
    return {
      view: () => list.map(({ input, status, percent }) => `${input.name} ${status} ${percent}`),
      stored: () => [...stored.values()],
      cancel: (index: number) => cancels.next(list[index].id),
      setOnline: (onLine: boolean) => {
        navigator.onLine = onLine;
        window.dispatchEvent(new Event(onLine ? 'online' : 'offline'));
      },
    };
  }

  it('shows progress, and removes the part of a cancelled file that had arrived', async () => {
    const { view, cancel, stored } = start();
    await advance(250);
    expect(view()).toEqual(['a running 50', 'b running 50', 'c pending 0']);
    cancel(1);
    await advance(400);
    expect(view()).toEqual(['a completed 100', 'b cancelled 50', 'c completed 100']);
    expect(stored()).toEqual(['a', 'c']);
  });

  it('waits while offline, however long, and then goes on', async () => {
    const { view, cancel, setOnline, stored } = start();
    await advance(150);
    setOnline(false);
    cancel(1);
    await advance(3_600_000);
    expect(view()).toEqual(['a running 25', 'b compensating 25', 'c pending 0']);
    setOnline(true);
    await advance(400);
    expect(view()).toEqual(['a completed 100', 'b cancelled 25', 'c completed 100']);
    expect(stored()).toEqual(['a', 'c']);
  });
});
