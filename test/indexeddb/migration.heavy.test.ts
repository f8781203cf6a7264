import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { chromium } from '../support/chromium.js';
import { describeWith } from '../support/programs.js';
import { COMPLETED, useJobs } from './jobs.js';
import { crash } from './rig.js';

declare const app: typeof import('./page.js');

const fixture = (path: string) => JSON.parse(readFileSync(new URL(`../fixtures/${path}`, import.meta.url), 'utf8'));

/** The database of release 0.2.0, with the few executions that `page.ts` has the sagas for. */
const DUMP = fixture('release-0.2.0/indexeddb.json');
for (const [table, rows] of Object.entries(fixture('indexeddb-1/tables.json'))) DUMP.tables[table].rows = rows;
const IDS = ['running', 'next', 'parked', 'signalled'];

describeWith(chromium, 'the migration of an IndexedDB database', () => {
  const start = useJobs();

  async function released() {
    const site = await start();
    const tab = await site.boot('new');
    await tab.evaluate((dump) => app.restore('jobs', dump), DUMP);
    return { ...site, tab };
  }

  it('goes on with what was mid-step, parked, signalled early and next in a partition', async () => {
    const { tab } = await released();
    const endings = await tab.evaluate(async (ids) => {
      app.work();
      await app.engine.signal('parked', 'go', 'late');
      return Promise.all(ids.map(app.ending));
    }, IDS);
    expect(endings).toMatchObject([
      { status: 'completed', outputs: { a: 'old', b: 'done' } },
      COMPLETED,
      { status: 'completed', outputs: { a: 'old', go: 'late', b: 'done' } },
      { status: 'completed', outputs: { a: 'done', go: 'early', b: 'done' } },
    ]);
  });

  it('runs once when several tabs start at once, and works out what 0.2.0 did not store', async () => {
    const { tab, boot } = await released();
    const tabs = [tab, await boot('two'), await boot('three')];
    await Promise.all(tabs.map((each, index) => each.evaluate((id) => app.submit(id), `new${index}`)));

    const listed = await tab.evaluate(() => app.call('jobs', 'list', [{}, { limit: 9 }]));
    expect(listed.map(({ position }: any) => position)).toEqual([7, 6, 5, 4, 3, 2, 1]);
    const [{ createdAt, size, records }] = await tab.evaluate(() => app.call('jobs', 'read', [[{ id: 'next' }]]));
    expect([createdAt, size]).toEqual([1798304781162, records[0].length]);
  });

  it('changes nothing if its tab dies midway, and is then run again', async () => {
    const { tab, profile, boot, reached } = await released();
    const devtools = await profile.newCDPSession(tab);
    await devtools.send('Debugger.enable');
    const paused = new Promise((resolve) => devtools.once('Debugger.paused', resolve));
    await tab.evaluate(() => {
      IDBDatabase.prototype.deleteObjectStore = () => {
        // oxlint-disable-next-line no-debugger -- it holds the upgrade after all rows were copied
        debugger;
      };
      setTimeout(() => app.submit('lost'));
    });
    await paused;
    await crash(tab, devtools);

    const next = await boot('next');
    const before = await next.evaluate(async () => {
      const database = await app.openDB('jobs');
      const found = [database.version, [...database.objectStoreNames], await database.get('meta', 'schemaVersion')];
      database.close();
      return found;
    });
    expect(before).toEqual([1, ['executions', 'meta', 'records', 'signals'], 1]);
    await next.evaluate(() => app.work());
    await reached('next/next/b');
  });

  it("closes an older tab's connection, and has that tab refuse the schema when it opens again", async () => {
    const { tab, openTab } = await released();
    const old = await openTab();
    // What 0.2.0 does when it opens the database, and before each write.
    const connection = await old.evaluateHandle(async () => {
      const database = await app.openDB('jobs');
      database.addEventListener('versionchange', () => database.close());
      return database;
    });
    await tab.evaluate(() => app.submit('x'));

    const write = connection.evaluate((database) => void database.transaction('executions', 'readwrite'));
    await expect(write).rejects.toThrow('connection is closing');
    const found = await old.evaluate(async (tables) => {
      const database = await app.openDB('jobs');
      const hasTables = tables.every((table) => database.objectStoreNames.contains(table));
      return [hasTables, await database.get('meta', 'schemaVersion')];
    }, Object.keys(DUMP.tables));
    expect(found).toEqual([true, 2]);
  });
});
