import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { FAR_OFF } from '../../fixtures/format-2/saga.js';
import { useSite } from '../../indexeddb/rig.js';
import { chromium } from '../../support/chromium.js';
import { describeWith } from '../../support/programs.js';
import { describeDumps } from './dumps.js';
import { goOn } from './goOn.js';

declare const app: typeof import('./goOn.js');

const replica = (path: string) => [`execute ${path}/create`, `check ${path}/ready`];
const PAGES = ['execute pages/0/copy', 'execute pages/1/copy'];
const REST = [...replica('primary'), ...PAGES];
const WHOLE = [...replica('replicas/0'), ...replica('replicas/1'), ...REST];
const UNDO_REPLICAS = ['compensate replicas/1/create', 'compensate replicas/0/create'];

/** For each execution in the dumps: its status there, the calls that finish it, and how it then stands. */
const COURSES = {
  completed: ['completed', [], 'completed'],
  failed: ['failed', [], 'failed'],
  discarded: ['discarded', [], 'discarded'],
  stuck: ['stuck', ['compensate primary/create'], 'failed'],
  'behind-stuck': ['pending', WHOLE, 'completed'],
  asleep: ['running', [], 'running'],
  awaiting: ['running', REST, 'completed'],
  behind: ['pending', WHOLE, 'completed'],
  signalled: ['running', REST, 'completed'],
  cancelling: ['running', UNDO_REPLICAS, 'cancelled'],
  delayed: ['pending', [], 'pending'],
  'quota-first': ['running', ['execute close'], 'completed'],
  'sealed-completed': ['completed', [], 'completed'],
  'sealed-failed': ['failed', [], 'failed'],
  'sealed-awaiting': ['running', ['execute close'], 'completed'],
  'sealed-signalled': ['running', ['execute close'], 'completed'],
  'mid-rollback': ['compensating', ['compensate primary/create', ...UNDO_REPLICAS], 'failed'],
  'mid-each': ['running', [...replica('replicas/1'), ...REST], 'completed'],
  due: ['running', PAGES, 'completed'],
  polling: ['running', ['check replicas/0/ready', 'check replicas/1/ready', ...REST], 'completed'],
  retrying: ['running', [...replica('replicas/1'), ...REST], 'completed'],
  pending: ['pending', WHOLE, 'completed'],
};

/** The replicas run side by side, so the order of calls is left to the tests of the interpreter. */
const inAnyOrder = (courses: Record<string, any[]>) =>
  Object.fromEntries(Object.entries(courses).map(([id, [from, calls, to]]) => [id, [from, calls.toSorted(), to]]));

function expectWhole(report: Awaited<ReturnType<typeof goOn>>, courses: Record<string, any[]>) {
  expect(inAnyOrder(report.courses)).toEqual(inAnyOrder(courses));
  expect(report.changedKeys).toEqual([]);
  expect(report.before).toMatchObject({
    completed: { owner: 'ann' },
    asleep: { wakeAt: FAR_OFF },
    awaiting: { waitingFor: ['approval'], partition: 'p', priority: 5 },
    delayed: { wakeAt: FAR_OFF, priority: 7 },
    stuck: { reason: 'compensationFailed' },
  });
  expect(report.blockedBy).toMatchObject({
    behind: { type: 'partition', id: 'awaiting' },
    'behind-stuck': { type: 'partition', id: 'stuck' },
  });
  expect(report.values).toEqual({
    note: 'mended by hand',
    approval: [['by', 'ann']],
    sealedOutputs: ['completed', 'awaiting', 'signalled']
      .map((it) => `input of sealed-${it}`)
      .map((input) => ({ open: input, go: 'hunter2', close: input })),
    sealedError: 'secret failure',
  });
}

describeDumps('release-0.2.0', async (store) => {
  const report = await goOn(store);

  expectWhole(report, { ...COURSES, 'quota-second': ['pending', ['execute open', 'execute close'], 'completed'] });
  expect(report.blockedBy['quota-second']).toEqual({ type: 'limit', limit: 'maxActivePerOwner', max: 1 });
  expect(report.settings).toMatchObject({
    limits: [
      { saga: 'quota', maxActivePerOwner: 1, active: 1 },
      { saga: 'tree', maxActive: 50, active: 9 },
    ],
    schedules: [
      { name: 'ambiguous', cron: '* * * * ? *', timezone: 'BST' },
      { name: 'busy', saga: 'vault' },
      { name: 'yearly', timezone: 'Europe/Berlin', owner: 'cat', priority: 2 },
    ],
  });
  expect(report.ticks).toEqual({ ambiguous: 'ambiguous', busy: 'by night' });
});

describeWith(chromium, 'an IndexedDB database of release-0.2.0', () => {
  const openSite = useSite(new URL('goOn.ts', import.meta.url));

  it('opens, and its executions go on', async () => {
    const dump = readFileSync(new URL('../../fixtures/release-0.2.0/indexeddb.json', import.meta.url), 'utf8');
    const tab = await (await openSite()).openTab();
    await tab.evaluate((text) => app.restore('jobs', JSON.parse(text)), dump);

    expectWhole(await tab.evaluate(() => app.goOn(app.indexedDbStore({ name: 'jobs' }))), COURSES);
  });
});
