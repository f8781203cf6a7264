import { randomBytes, randomUUID } from 'node:crypto';
import { indexedDbStore } from 'rxjs-juggle/indexeddb';
import { expect, it } from 'vitest';
import { expectSameAsMemory } from '../engine/store/sql/model.js';
import { chromium } from '../support/chromium.js';
import { describeWith } from '../support/programs.js';
import { COMPLETED, useJobs } from './jobs.js';
import { eventually } from './rig.js';

declare const app: typeof import('./page.js');

it('checks its options, and touches nothing of a browser until it is used', () => {
  expect(() => indexedDbStore({ name: '' })).toThrow('indexedDbStore: name must be a non-empty string');
  expect(indexedDbStore({ name: 'on a server' })).toHaveProperty('claim');
});

describeWith(chromium, 'indexedDbStore, in Chromium', () => {
  const start = useJobs();

  it('passes checkStore', { timeout: 180_000 }, async () => {
    const tab = await (await start()).openTab();
    await tab.evaluate(() => app.checkStore(() => app.indexedDbStore({ name: crypto.randomUUID() })));
  });

  it('has endings that pass checkQueue', async () => {
    const tab = await (await start()).openTab();
    await tab.evaluate(() => app.checkEndings(app.indexedDbStore({ name: 'endings' })));
  });

  it('answers random calls as the memory store does', { timeout: 180_000 }, async () => {
    const tab = await (await start()).openTab();
    const operations = Object.keys(indexedDbStore({ name: 'unused' })).filter(
      (name) => name !== 'changes' && name !== 'defaultLease',
    );
    const remote = (name: string) => (operation: string) => [
      operation,
      (...args: unknown[]) => tab.evaluate((call) => app.call(...call), [name, operation, args] as const),
    ];
    await expectSameAsMemory(() => Object.fromEntries(operations.map(remote(randomUUID()))), 3);
  });

  it("parks a wait, and wakes it at another tab's signal and again at its time", async () => {
    const { boot, steps } = await start();
    const [one, two] = [await boot('one'), await boot('two')];
    await one.evaluate(() => app.engine.submit('gated', undefined, { id: 'x' }).then(() => app.work(1)));
    // The only slot is free again.
    await two.evaluate(() => app.submit('y').then(() => app.ending('y')));
    const ending = await two.evaluate(() => app.engine.signal('x', 'go', 7).then(() => app.ending('x')));
    expect(ending).toMatchObject({ status: 'completed', outputs: { go: 7 } });
    expect(steps).toEqual(['one/x/a', 'one/y/a', 'one/y/b', 'one/x/b']);
  });

  it('reports a full quota as storeFailed, refuses a submit, and loses nothing', async () => {
    const { boot, steps, reached, answer, profile, origin } = await start('one/x/a');
    const tab = await boot('one');
    const devtools = await profile.newCDPSession(tab);
    await devtools.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: 200_000 });
    await tab.evaluate(() => app.submit('x').then(() => app.work()));
    await reached('one/x/a');
    const large = randomBytes(400_000).toString('base64');
    answer('one/x/a', large);

    const trouble = () =>
      tab.evaluate(() =>
        app.events.flatMap((it) => (it.type === 'storeFailed' ? `${it.operation} ${(it.error as Error).name}` : [])),
      );
    await eventually(async () => expect(await trouble()).toContain('write QuotaExceededError'));
    const refusal = await tab.evaluate(
      (input) => app.engine.submit('job', input, { id: 'y' }).catch((error) => [error.name, error.cause.name]),
      large,
    );
    expect(refusal).toEqual(['StoreUnavailableError', 'QuotaExceededError']);

    await devtools.send('Storage.overrideQuotaForOrigin', { origin });
    expect(await tab.evaluate(() => app.ending('x'))).toEqual({
      status: 'completed',
      outputs: { a: large, b: 'done' },
    });
    expect([steps, await tab.evaluate(() => app.engine.get('y'))]).toEqual([['one/x/a', 'one/x/b'], undefined]);
  });

  it.each<[string, (own: any, other: any) => Promise<unknown>]>([
    ['its connection is closed', (own) => own.evaluate(() => app.connections.forEach((it) => it.close()))],
    [
      'another tab upgrades the database',
      (_, other) => other.evaluate(() => app.openDB('jobs', 5).then((it) => it.close())),
    ],
  ])('opens again and ends the saga when %s', async (_, interfere) => {
    const { boot, openTab, steps, reached, answer } = await start('one/x/a');
    const tab = await boot('one');
    await tab.evaluate(() => app.submit('x').then(() => app.work()));
    await reached('one/x/a');
    await interfere(tab, await openTab());
    answer('one/x/a');
    expect(await tab.evaluate(() => app.ending('x'))).toEqual(COMPLETED);
    expect([steps, await tab.evaluate(() => app.connections.size)]).toEqual([['one/x/a', 'one/x/b'], 2]);
  });

  it('asks again when an open is never answered', async () => {
    const tab = await (await start()).boot('one');
    const ending = await tab.evaluate(async () => {
      indexedDB.open = () => (Reflect.deleteProperty(indexedDB, 'open'), new EventTarget() as IDBOpenDBRequest);
      await app.submit('x').then(() => app.work());
      return app.ending('x');
    });
    expect(ending).toEqual(COMPLETED);
  });

  it.each(['fails', 'never ends'])('replaces a connection on which each transaction %s', async (fault) => {
    const { boot, steps, reached, answer } = await start('one/x/a');
    const tab = await boot('one', { storeTimeout: 4_000 });
    await tab.evaluate(() => app.submit('x').then(() => app.work()));
    await reached('one/x/a');
    await tab.evaluate((fails) => {
      const broken = () => {
        const transaction = Object.assign(new EventTarget(), {
          error: new DOMException('Connection to Indexed Database server lost', 'UnknownError'),
          objectStore: function store(): object {
            return new Proxy({}, { get: (_, method) => (method === 'index' ? store : () => new EventTarget()) });
          },
        });
        if (fails) setTimeout(() => transaction.dispatchEvent(new Event('abort')));
        return transaction as any;
      };
      for (const connection of app.connections) connection.transaction = broken;
    }, fault === 'fails');
    answer('one/x/a');
    await reached('one/x/b');
    expect([await tab.evaluate(() => app.ending('x')), steps]).toEqual([COMPLETED, ['one/x/a', 'one/x/b']]);
  });

  it('keeps a limit across tabs, and ticks a schedule', async () => {
    const { boot, steps, reached, answer } = await start('one/x/a');
    const [one, two] = [await boot('one'), await boot('two')];
    await one.evaluate(() => app.engine.setLimit('job', { maxActive: 1 }).then(() => app.submit('x', 'y')));
    await one.evaluate(() => app.work());
    await reached('one/x/a');
    await two.evaluate(() => app.work());
    expect(await two.evaluate(() => app.engine.get('y'))).toMatchObject({ blockedBy: { limit: 'maxActive' } });

    answer('one/x/a');
    await two.evaluate(() => app.engine.schedule('often', { saga: 'job', input: undefined, cron: '* * * * * *' }));
    await eventually(() => expect(steps.length).toBeGreaterThanOrEqual(6));
    const ids = steps.slice(0, 6).map((step) => step.split('/')[1]);
    expect(ids).toEqual(['x', 'x', 'y', 'y', ids[4], ids[4]]);
    expect(await two.evaluate((id) => app.engine.get(decodeURIComponent(id)), ids[4])).toMatchObject({ saga: 'job' });
  });

  it.each(['another tab deletes', 'the browser clears'])('drops what %s, and starts afresh', async (who) => {
    const { boot, openTab, steps, reached, answer, profile, origin } = await start('one/x/a');
    const tab = await boot('one');
    await tab.evaluate(() => app.submit('x').then(() => app.work()));
    await reached('one/x/a');
    if (who === 'another tab deletes') await (await openTab()).evaluate(() => app.deleteDB('jobs'));
    else
      await (
        await profile.newCDPSession(tab)
      ).send('Storage.clearDataForOrigin', { origin, storageTypes: 'indexeddb' });
    answer('one/x/a');

    await eventually(async () => expect(await tab.evaluate(() => app.events.at(-1)!.type)).toBe('leaseLost'));
    expect(await tab.evaluate(() => app.submit('y').then(() => app.ending('y')))).toEqual(COMPLETED);
    expect(steps).toEqual(['one/x/a', 'one/y/a', 'one/y/b']);
  });

  it("refuses a later release's database, and one that holds something else", async () => {
    const tab = await (await start()).openTab();
    const refusals = await tab.evaluate(async () => {
      await app.indexedDbStore({ name: 'later' }).read([]);
      await (await app.openDB('later')).put('meta', 3, 'schemaVersion');
      await app.openDB('notes', 1, { upgrade: (notes) => notes.createObjectStore('notes') });
      return Promise.all(['later', 'notes'].map((name) => app.indexedDbStore({ name }).read([]).catch(String)));
    });
    expect(refusals).toEqual([
      expect.stringContaining("SchemaVersionError: The store's schema has version 3"),
      'Error: The database "notes" holds something else. Give indexedDbStore a name of its own',
    ]);
  });

  it('encrypts with aesGcm', async () => {
    const tab = await (await start()).openTab();
    const [ending, stored] = await tab.evaluate(async () => {
      app.boot('one', { codec: app.aesGcm({ keys: [{ id: 'k', key: crypto.getRandomValues(new Uint8Array(32)) }] }) });
      await app.submit('x').then(() => app.work());
      return [await app.ending('x'), JSON.stringify(await (await app.openDB('jobs')).getAll('records'))];
    });
    expect(ending).toEqual(COMPLETED);
    expect(stored).toContain('stepStarted');
    expect(stored).not.toContain('done');
  });
});
