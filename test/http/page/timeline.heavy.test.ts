// These executions run in virtual time, and the page then looks at what they left in the store.
import { NEVER, timer } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { testEngine } from 'rxjs-juggle/testing';
import { expect, it, onTestFinished } from 'vitest';
import { ALL_ACTIONS } from '../rig.js';
import { describePage, lists, open, shows } from './tab.js';

const fail = () => Promise.reject(new TypeError('no luck'));

/** Submits the saga that `define` gives as `a`. A step of it that `takes` some time uses the virtual clock. */
async function begin(define) {
  const saga = define((ms) => timer(ms, site.scheduler));
  const site = testEngine({ sagas: [saga] });
  onTestFinished(site.close);
  await site.engine.submit(saga.name, 0, { id: 'a' });
  await site.advance();
  const tab = await open({ engine: site.engine, actions: ALL_ACTIONS });
  const look = async () => {
    await tab.page.clock.setFixedTime(site.scheduler.now());
    await tab.visit('?id=a');
  };
  return { ...tab, ...site, look };
}

describePage('a timeline', () => {
  it('has each takeover of a step, and counts its attempts as the history does', async () => {
    let runs = 0;
    const execute = () => (++runs <= 2 ? NEVER : runs === 3 ? fail() : 'done');
    const { line, history, advance, crash, look } = await begin(() =>
      defineSaga('job').step('a', { execute, retry: 1 }),
    );
    for (let kills = 0; kills < 2; kills++) await advance(100).then(crash);
    await advance(100);
    await look();
    await shows(line('Steps', 'a'), 'Completed · 4 attempts');
    await shows(history, /Taken over 2 times in a row.*\na attempt 3 failed[^]+a completed, on attempt 4/);
    expect(runs).toBe(4);
  });

  it('names the step in which five workers died', async () => {
    let runs = 0;
    const { verdict, line, history, advance, crash, look } = await begin(() =>
      defineSaga('job')
        .step('fine', { execute() {} })
        .step('deadly', { execute: () => (runs++, NEVER) }),
    );
    for (let kills = 0; kills < 5; kills++) await advance(100).then(crash);
    await advance(100);
    await look();
    await shows(verdict, /Workers keep dying.*Look at deadly\./);
    await shows(line('Steps', 'deadly'), `Interrupted · ${runs} attempts`);
    await shows(history, /Taken over 5 times in a row.*\nStuck/);
  });

  it.each([
    ['a failure in b', fail],
    ['a cancel', () => NEVER],
  ])('says that it is rolling back after %s while a second attempt of a compensation runs', async (cause, execute) => {
    const { verdict, line, engine, advance, look } = await begin(() =>
      defineSaga('job')
        .step('a', {
          execute() {},
          compensate: ({ attempt }) => (attempt === 1 ? fail() : NEVER),
          compensateConfig: { retry: { count: 1, delay: 1_000 }, timeout: Infinity },
        })
        .step('b', { execute, interruptible: true }),
    );
    if (cause === 'a cancel') await engine.cancel('a');
    await advance(20_000);
    await look();
    await shows(
      verdict,
      new RegExp(`^It is rolling back\\. The rollback follows ${cause}\\. It has been at a since [^.]*\\.$`),
    );
    await shows(line('Rollback', 'a'), 'Undoing · 2 attempts');
  });

  it('keeps the order and the lengths of a rollback that was resumed inside a replica', async () => {
    let isMended = false;
    const { page, line, engine, advance, look } = await begin((takes) =>
      defineSaga('job')
        .step('database', { execute() {}, compensate: () => takes(3_000) })
        .each('replicas', {
          items: () => [0, 1],
          saga: defineSaga('replica').step('create', {
            execute() {},
            compensate: ({ input }) => (input === 0 && !isMended ? fail() : takes(2_000)),
            compensateConfig: { retry: 0 },
          }),
        })
        .step('proxy', { execute: fail, compensate: () => takes(1_000) }),
    );
    await advance(3_600_000);
    isMended = true;
    await engine.resume('a');
    await advance(10_000);
    await look();
    await lists(page.locator('[aria-label=Rollback] > li > .span bdi'), ['proxy', 'replicas', 'database']);
    await shows(line('Rollback', 'replicas'), /Undone\s+7\.0 s/);
    await shows(line('Rollback', 'database'), /Undone\s+3\.0 s/);
    expect(await line('Rollback', 'replicas').locator('.attempt').count()).toBe(2);
  });

  it('names the one slow replica among 40, and keeps a row in its place', async () => {
    const checked = new Set();
    const { page, verdict, line, advance, look } = await begin((takes) =>
      defineSaga('job').each('replicas', {
        items: () => [...Array(40).keys()],
        maxConcurrent: 8,
        saga: defineSaga('replica')
          .step('create', { execute: ({ input }) => (input === 1 ? NEVER : takes(10)), timeout: Infinity })
          .poll('ready', { check: ({ input }) => checked.has(input) || !checked.add(input), every: 1_000 }),
      }),
    );
    await advance(500);
    await look();
    const rows = page.locator('[data-path=replicas] > ol > li > .span bdi');
    const firstTen = Array.from({ length: 10 }, (_, index) => `#${index}`);
    await lists(rows, firstTen);
    await shows(line('Steps', 'replicas/2'), 'Running');
    await advance(2_000);
    await shows(line('Steps', 'replicas/2'), 'Completed');
    await lists(rows, firstTen);
    await shows(verdict, /^It is running\. It has been at replicas\/1\/create since/);
  });

  it('has the winner and the losers of a race, the case of a switch, and a wait that took its fallback', async () => {
    const { line, history, engine, advance, look, audit } = await begin(() =>
      defineSaga('job')
        .race('ready', (race) =>
          race.waitFor('webhook').step('probe', { execute: () => NEVER, interruptible: true, compensate() {} }),
        )
        .switch(
          'plan',
          () => 'pro',
          (cases) => cases.step('free', { execute() {} }).step('pro', { execute() {} }),
        )
        .waitFor('approval', { deadline: 1_000, fallback: () => 'no' }),
    );
    await engine.signal('a', 'ready/webhook');
    await advance(2_000);
    await look();
    await shows(line('Steps', 'ready'), /race\s+Completed · webhook won/);
    await shows(line('Steps', 'ready/webhook'), 'Completed');
    await shows(line('Steps', 'ready/probe'), 'Lost the race');
    await shows(line('Rollback', 'ready/probe'), 'Undone · lost the race');
    await shows(line('Steps', 'plan'), /switch\s+Completed · chose pro/);
    await shows(line('Steps', 'approval'), 'Timed out · took its fallback');
    await shows(history, 'approval had no signal in time');
    await audit();
  });

  it('sorts what a discard leaves by what became of it, names all on request, and folds a long error', async () => {
    const done = { execute() {}, compensate() {} };
    const { dialog, line, click, look } = await begin(() =>
      defineSaga('job')
        .step('find', { execute() {} })
        .each('servers', { items: () => Array(30).fill(0), saga: defineSaga('server').step('unregister', done) })
        .step('drop', { irreversible: true, execute: () => Promise.reject(new Error(`${'line\n'.repeat(50)}the end`)) })
        .step('cleanup', { execute() {} }),
    );
    await look();
    await shows(line('Steps', 'drop'), /line…\s+Show the whole error$/);
    await line('Steps', 'drop').getByRole('button').click();
    await shows(line('Steps', 'drop'), /the end\s+Fold the error$/);

    await click('button', 'Discard');
    await shows(
      dialog,
      /part of its work: drop\s+Finished, and not undone: servers\/0.* and 20 more\s+Finished, and has no compensation: find\s+Never ran: cleanup/,
    );
    await click('button', 'and 20 more');
    await shows(dialog, 'servers/29/unregister');
  });
});
