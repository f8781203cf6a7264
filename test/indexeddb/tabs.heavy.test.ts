import { expect, it } from 'vitest';
import { chromium } from '../support/chromium.js';
import { describeWith } from '../support/programs.js';
import { COMPLETED, useJobs } from './jobs.js';
import { crash, eventually } from './rig.js';

declare const app: typeof import('./page.js');

describeWith(chromium, 'the tabs that share an indexedDbStore', () => {
  const start = useJobs({ backForwardCache: true });

  it('goes on after a reload from the step that was running, without waiting for the lease', async () => {
    const { boot, steps, reached } = await start('old/x/b');
    const tab = await boot('old');
    await tab.evaluate(() => app.submit('x').then(() => app.work()));
    await reached('old/x/b');
    await tab.reload();
    await tab.evaluate(() => (app.boot('new'), app.work()));
    expect(await tab.evaluate(() => app.ending('x'))).toEqual(COMPLETED);
    expect(steps).toEqual(['old/x/a', 'old/x/b', 'new/x/b']);
  });

  it("leaves an open tab's work alone, and takes it over when that tab closes", async () => {
    const { boot, steps, reached } = await start('one/x/b');
    const [one, two] = [await boot('one'), await boot('two')];
    await one.evaluate(() => app.submit('x').then(() => app.work(1)));
    await reached('one/x/b');
    await two.evaluate(() => (app.work(), app.submit('y').then(() => app.ending('y'))));
    expect(steps).toEqual(['one/x/a', 'one/x/b', 'two/y/a', 'two/y/b']);

    await one.close();
    expect(await two.evaluate(() => app.ending('x'))).toEqual(COMPLETED);
    expect(steps.slice(4)).toEqual(['two/x/b']);
  });

  it('shares the work among tabs, none of which runs what another does', async () => {
    const { boot, steps } = await start();
    const [submitter, ...workers] = [await boot('submitter'), await boot('one'), await boot('two')];
    await Promise.all(workers.map((tab) => tab.evaluate(() => app.work(2))));
    const ids = Array.from({ length: 30 }, (_, index) => `x${index}`);
    await submitter.evaluate((all) => Promise.all(all.map((id) => app.submit(id).then(() => app.ending(id)))), ids);

    const runs = ids.map((id) =>
      steps
        .filter((step) => step.includes(`/${id}/`))
        .join()
        .replaceAll(`/${id}/`, ' '),
    );
    expect(new Set(runs)).toEqual(new Set(['one a,one b', 'two a,two b']));
  });

  it('count no navigation as a crash, however many come during one step', async () => {
    const visits = ['1', '2', '3', '4', '5', '6', '7'];
    const { boot, origin, reached } = await start(...visits.map((visit) => `${visit}/x/a`));
    const tab = await boot('submitter');
    await tab.evaluate(() => app.submit('x'));
    for (const [index, visit] of visits.entries()) {
      // Every other lease has run out by the next visit, as it does overnight.
      await tab.evaluate((name) => (app.boot(name), app.work()), visit);
      await reached(`${visit}/x/a`);
      await tab.goto(`${origin}/elsewhere`);
      if (index % 2) await tab.clock.setSystemTime(Date.now() + index * 3_600_000);
      await tab.goto(origin);
    }
    expect(await tab.evaluate(() => app.rowOf('x'))).toMatchObject({ epoch: 7, takeovers: 0 });
    expect(await tab.evaluate(() => (app.boot('last'), app.work(), app.ending('x')))).toEqual(COMPLETED);
  });

  it('count a crash as one, and then forget the tab', async () => {
    const { boot, profile, reached, answer } = await start('one/x/a', 'two/x/a');
    const one = await boot('one');
    await one.evaluate(() => app.submit('x').then(() => app.work()));
    await reached('one/x/a');
    const two = await boot('two');
    await one.bringToFront();
    await eventually(async () => expect(await two.evaluate(() => localStorage.length)).toBe(1));
    await crash(one, await profile.newCDPSession(one));

    await two.evaluate(() => app.work());
    await reached('two/x/a');
    expect(await two.evaluate(() => app.rowOf('x'))).toMatchObject({ takeovers: 1 });
    answer('two/x/a');
    await two.evaluate(() =>
      app
        .submit('y')
        .then(() => app.ending('y'))
        .then(() => app.close.next()),
    );
    await eventually(async () => expect(await two.evaluate(() => localStorage.length)).toBe(0));
  });

  it('take over from a page in the back/forward cache', async () => {
    const { boot, steps, reached } = await start('one/x/a');
    const [one, two] = [await boot('one'), await boot('two')];
    await one.evaluate(() => app.submit('x').then(() => app.work(2)));
    await reached('one/x/a');
    await two.evaluate(() => app.work(1));
    await eventually(async () => expect((await two.evaluate(() => navigator.locks.query())).pending).toHaveLength(1));

    await one.evaluate(() => {
      addEventListener('pagehide', ({ persisted }) => navigator.sendBeacon(`/cached/${persisted}`));
      location.href = '/elsewhere';
    });
    await reached('cached/true');
    expect(await two.evaluate(() => app.ending('x'))).toEqual(COMPLETED);
    expect(steps.filter((step) => step.includes('/x/'))).toEqual(['one/x/a', 'two/x/a', 'two/x/b']);
  });

  it('take the lock again when a page comes back from that cache', async () => {
    const { boot, openTab, reached } = await start();
    const [one, other] = [await boot('one'), await openTab()];
    const held = (count: number) =>
      eventually(async () => expect((await other.evaluate(() => navigator.locks.query())).held).toHaveLength(count));
    await one.evaluate(() => app.work());
    await held(1);
    await one.evaluate(() => {
      addEventListener('pageshow', ({ persisted }) => navigator.sendBeacon(`/restored/${persisted}`));
      location.href = '/elsewhere';
    });
    await one.waitForURL('**/elsewhere');
    await held(0);

    await one.evaluate(() => history.back());
    await reached('restored/true');
    await held(1);
  });

  it.each(['closes', 'is unsubscribed'])('hold no lock, and wait for none, once their worker %s', async (how) => {
    const { boot, reached } = await start('one/x/a');
    const [one, two] = [await boot('one'), await boot('two')];
    const locks = (held: number, pending: number) =>
      eventually(async () =>
        expect(await two.evaluate(() => navigator.locks.query())).toMatchObject({
          held: { length: held },
          pending: { length: pending },
        }),
      );
    await one.evaluate(() => app.submit('x').then(() => app.work(1)));
    await reached('one/x/a');
    await two.evaluate(() => app.work());
    await locks(2, 1);

    await two.evaluate((closes) => (closes ? app.close.next() : app.working.unsubscribe()), how === 'closes');
    await locks(1, 0);
  });

  it('keep the default lease through a long step while timers run once a minute', async () => {
    const { openTab, steps, reached, answer } = await start('one/x/a');
    const tab = await openTab();
    await tab.clock.install();
    await tab.evaluate(() => (app.boot('one', { lease: undefined }), app.submit('x').then(() => app.work())));
    await reached('one/x/a');
    for (let minute = 0; minute < 10; minute++) {
      await tab.clock.fastForward(60_000);
      // This read waits for the renewal, if one was sent.
      await tab.evaluate(() => app.rowOf('x'));
    }
    answer('one/x/a');
    expect([await tab.evaluate(() => app.ending('x')), steps]).toEqual([COMPLETED, ['one/x/a', 'one/x/b']]);
  });
});
